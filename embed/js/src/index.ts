// The pure evaluations. They read no file, probe nothing, and run in any runtime.

export { decide, evaluateCatalog, type EvaluateOptions, evaluateRoute, Undecided } from "./actions.js";
export { checkAttestation } from "./attestation.js";
export {
  type Diagnostic, explain, type ExplainOptions, type Position, type Span, validate, type ValidateOptions,
} from "./authoring.js";
export { evaluateCommand, evaluateCommands } from "./commands.js";
export { evaluatePlan } from "./plan.js";
export { identify, type Identity, replay } from "./replay.js";
export { addToRules, removeFromRules } from "./rules.js";
export type * from "./types.js";
