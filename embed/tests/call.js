// Calls one function of the package, with arguments given as JSON, and prints its report as JSON.

import * as holdshort from "../js/dist/node/index.js";

const [name, args] = process.argv.slice(2);
console.log(JSON.stringify(await holdshort[name](...JSON.parse(args))));
