// Shows the evaluator's answers as the user types.

import { identify } from "../js/dist/index.js";
import { startActions } from "./actions.js";
import { startCommands } from "./commands.js";
import { show } from "./dom.js";
import { startReset } from "./kept.js";
import { startTabs } from "./tabs.js";

startReset();
startTabs();
startCommands();
startActions();
const { version, digest } = identify();
show("identity", `Evaluator ${version}, the same component as in the command-line tool · ${digest}`);
