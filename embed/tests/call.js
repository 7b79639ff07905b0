// Calls one function of the package, with arguments given as JSON, and prints its result as JSON.
// For a name such as `Class.method`, the first argument goes to the constructor.

import * as holdshort from "../js/dist/node/index.js";

const [name, args] = process.argv.slice(2);
const [exported, method] = name.split(".");
const call = method ? (options, ...rest) => new holdshort[exported](options)[method](...rest) : holdshort[exported];
try {
  console.log(JSON.stringify(await call(...JSON.parse(args))));
} catch (error) {
  if (!(error instanceof holdshort.Undecided)) throw error;
  console.log(JSON.stringify({ undecided: error.message }));
}
