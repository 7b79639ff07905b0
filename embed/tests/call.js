// Calls one function of the package, with arguments given as JSON, and prints its result as JSON.

import * as holdshort from "../js/dist/node/index.js";

const [name, args] = process.argv.slice(2);
try {
  console.log(JSON.stringify(await holdshort[name](...JSON.parse(args))));
} catch (error) {
  if (!(error instanceof holdshort.Undecided)) throw error;
  console.log(JSON.stringify({ undecided: error.message }));
}
