// Starting the evaluator, and what is reported when it gives no answer.

import { core, unavailable } from "./generated/embedded.js";
import { instantiate, type Root } from "./generated/evaluator.js";
import type { Output } from "./generated/interfaces/holdshort-evaluator-types.js";
import type { CatalogRoute, Report, Route } from "./types.js";

export type Evaluator = Root;

interface Started {
  evaluator: Evaluator;
  memory: WebAssembly.Memory;
}

/** An instance's memory never shrinks. */
const KEPT_BYTES = 64 << 20;

let compiled: WebAssembly.Module | undefined;
let kept: Started | undefined;

function compile(): WebAssembly.Module {
  const text = atob(core);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new WebAssembly.Module(bytes);
}

/**
 * jco's bindings try `WebAssembly.promising` on many exports, though ours never suspend. Where it is
 * missing, V8 parses the bindings again to word each error, which takes a third of a second in all.
 */
function withPromising(): typeof WebAssembly {
  return Object.create(WebAssembly, { promising: { value: (exported: unknown) => exported } });
}

function start(): Started {
  const module = (compiled ??= compile());
  const instance = new WebAssembly.Instance(module);
  const shim = { globals: { WebAssembly: withPromising() } };
  const evaluator = instantiate(() => module, {}, () => instance, { shim });
  return { evaluator, memory: instance.exports.memory as WebAssembly.Memory };
}

/** Calls the evaluator. It is kept for the next call, unless it threw or grew large. */
export function ask<T>(call: (evaluator: Evaluator) => T): T {
  const started = kept ?? start();
  kept = undefined;
  const answer = call(started.evaluator);
  if (started.memory.buffer.byteLength <= KEPT_BYTES) kept = started;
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
