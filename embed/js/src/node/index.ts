// The pure evaluations, and the checks over real files.

export * from "../index.js";
export { checkCatalog, type CheckOptions, checkRoute } from "./check.js";
export { CommandRules, decideCommand, decideCommands } from "./commands.js";
export { planChecks } from "./plan.js";
