// Apart from the public modules, whose declarations must not name the generated bindings.

import { Undecided } from "./actions.js";
import { ask, type Evaluator } from "./engine.js";

/** Calls the evaluator for a function that throws when there is no answer. */
export function answered<T>(call: (evaluator: Evaluator) => T): T {
  try {
    return ask(call);
  } catch (cause) {
    throw new Undecided("the evaluator gave no answer", { cause });
  }
}
