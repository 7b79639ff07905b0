// Observing for the route check and the catalog check, under one deadline.

import { CATALOG_ROUTES, requireOneOf, requirePath, ROUTES } from "../arguments.js";
import type { ActionFiles, Interruption } from "../generated/interfaces/holdshort-evaluator-actions.js";
import type { Document, Output, Runtime, Terminal } from "../generated/interfaces/holdshort-evaluator-types.js";
import { ask, catalogUnavailable, type Evaluator, report, routeUnavailable } from "../engine.js";
import type { CatalogRoute, Report, Route } from "../types.js";
import { readFile } from "./file.js";
import * as probe from "./probe.js";

export interface CheckOptions {
  /** Ends the check with a `check-cancelled` report, even if a read is stuck. */
  signal?: AbortSignal;
}

type Read = (path: string) => Promise<Document>;
type Observation<Files> = { tag: "read"; val: Files } | { tag: "interrupted"; val: Interruption };
type Facts<Files> = { runtime: Runtime; terminal: Terminal; observation: Observation<Files> };

/** `holdshort route-check`: what `route` would do with the policy and the request at these paths. */
export async function checkRoute(
  route: Route,
  policy: string,
  request: string,
  { signal }: CheckOptions = {},
): Promise<Report> {
  requireOneOf("route", route, ROUTES);
  requirePath("policy", policy);
  requirePath("request", request);
  requireSignal(signal);
  return guarded(
    signal,
    (read) => readPair(read, policy, request),
    (evaluator, facts) => evaluator.actions.routeCheck({ route, ...facts }).output,
  ).catch(() => routeUnavailable(route));
}

/** `holdshort catalog-check`: what `route` would do with each entry of the catalog at this path. */
export async function checkCatalog(
  route: CatalogRoute,
  catalog: string,
  { signal }: CheckOptions = {},
): Promise<Report> {
  requireOneOf("route", route, CATALOG_ROUTES);
  requirePath("catalog", catalog);
  requireSignal(signal);
  const observe = async (read: Read) => {
    const manifest = await read(catalog);
    const entries = ask((evaluator) => evaluator.actions.catalogEntries(probe.platform, manifest));
    // A round's reads go together: on a busy machine, waiting for each in turn would use up the deadline.
    const round = () => Promise.all(entries.map((entry) => readPair(read, entry.policyPath, entry.requestPath)));
    return { manifest, bound: await round(), judged: await round(), confirmed: await round() };
  };
  return guarded(signal, observe, (evaluator, facts) => evaluator.actions.catalogCheck({ route, ...facts })).catch(
    () => catalogUnavailable(route),
  );
}

function requireSignal(signal: AbortSignal | undefined): void {
  if (signal && typeof signal.addEventListener !== "function") throw new TypeError("signal must be an AbortSignal");
}

async function readPair(read: Read, policy: string, request: string): Promise<ActionFiles> {
  const [requested, ruled] = await Promise.all([read(request), read(policy)]);
  return { request: requested, policy: ruled };
}

/** Asks the guard, observes, and answers. An answer that comes too late is replaced. */
async function guarded<Files>(
  signal: AbortSignal | undefined,
  observe: (read: Read) => Promise<Files>,
  judge: (evaluator: Evaluator, facts: Facts<Files>) => Output,
): Promise<Report> {
  const runtime = probe.runtime();
  const answer = (observation: Observation<Files>) =>
    report(ask((evaluator) => judge(evaluator, { runtime, terminal: probe.terminal(), observation })));
  const reading = ask((evaluator) => evaluator.actions.guard(runtime));
  if (!reading) return answer({ tag: "interrupted", val: "guarded" });

  // The clock starts here, so that compiling the evaluator is not charged to the first check.
  const deadline = performance.now() + reading.deadlineMs;
  const isOver = () => signal?.aborted === true || performance.now() >= deadline;
  const read: Read = async (path) => {
    if (isOver()) return { tag: "failed", val: "other" };
    const allowed = ask((evaluator) => evaluator.actions.mayOpen(probe.platform, path));
    return allowed ? readFile(path, reading.maxBytes) : { tag: "failed", val: "refused-path" };
  };
  const files = await within(reading.deadlineMs, signal, observe(read));
  const timely = files === undefined || isOver() ? undefined : answer({ tag: "read", val: files });
  if (timely && !isOver()) return timely;
  return answer({ tag: "interrupted", val: signal?.aborted ? "cancelled" : "timed-out" });
}

/** The result of `work`, or nothing once the time is up or the signal is given. */
async function within<T>(ms: number, signal: AbortSignal | undefined, work: Promise<T>): Promise<T | undefined> {
  let stop = () => {};
  const stopped = new Promise<undefined>((resolve) => (stop = () => resolve(undefined)));
  const timer = setTimeout(stop, ms);
  signal?.addEventListener("abort", stop);
  try {
    return await Promise.race([work, stopped]);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", stop);
  }
}
