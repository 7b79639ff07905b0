// Starting the evaluator, and what is reported when it gives no answer.

import { core, unavailable } from "./generated/embedded.js";
import { instantiate, type Root } from "./generated/evaluator.js";
import type { Output } from "./generated/interfaces/holdshort-evaluator-types.js";
import type { CatalogRoute, Report, Route } from "./types.js";

export type Evaluator = Root;

let compiled: WebAssembly.Module | undefined;
let kept: Evaluator | undefined;

function compile(): WebAssembly.Module {
  const text = atob(core);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new WebAssembly.Module(bytes);
}

/** For work that can hold a project's tree: an instance's memory never shrinks. */
export function fresh(): Evaluator {
  const module = (compiled ??= compile());
  return instantiate(() => module, {});
}

/** Calls the instance that serves small documents. One that threw is not put back. */
export function ask<T>(call: (evaluator: Evaluator) => T): T {
  const evaluator = kept ?? fresh();
  kept = undefined;
  const answer = call(evaluator);
  kept = evaluator;
  return answer;
}

export function report({ out, err, status }: Output): Report {
  return { stdout: out, stderr: err, status };
}

export function routeUnavailable(route: Route): Report {
  return { stdout: unavailable.route[route], stderr: "", status: 2 };
}

export function catalogUnavailable(route: CatalogRoute): Report {
  return { stdout: unavailable.catalog[route], stderr: "", status: 2 };
}

export function evaluatorUnavailable(error: unknown): Report {
  const cause = error instanceof Error ? error.message : String(error);
  const message = `the evaluator gave no answer: ${cause}; check the memory limit`;
  const diagnostic = { format_version: 1, kind: "diagnostic", code: "evaluator-unavailable", message };
  return { stdout: "", stderr: `${JSON.stringify(diagnostic)}\n`, status: 2 };
}
