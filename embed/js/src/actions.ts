// The route check and the catalog check on documents that the caller holds.

import {
  bounded, bytesOf, CATALOG_ROUTES, PLATFORMS, requireBoolean, requireOneOf, ROUTES,
} from "./arguments.js";
import type { RouteVerdict } from "./generated/interfaces/holdshort-evaluator-actions.js";
import type { Runtime } from "./generated/interfaces/holdshort-evaluator-types.js";
import { ask, catalogUnavailable, type Evaluator, report, routeUnavailable } from "./engine.js";
import type { CatalogRoute, Decision, Document, Platform, Report, Route } from "./types.js";

/** Why there is no decision: a role, a position and a cause. From `decide`, it never quotes input. */
export class Undecided extends Error {
  override name = "Undecided";
}

export interface EvaluateOptions {
  /** Whether the route would have a terminal. The default is that it would not. */
  terminal?: boolean;
}

/**
 * What `policy` says about `request`.
 *
 * @throws {Undecided} if either is malformed or invalid, or the evaluator gave no answer.
 */
export function decide(platform: Platform, policy: Document, request: Document): Decision {
  const verdict = judgeRoute("direct", platform, policy, request, false);
  if (verdict?.decision) return verdict.decision;
  throw new Undecided(verdict?.output.err.trimEnd() ?? "the evaluator gave no answer");
}

/** What `holdshort route-check` would print on `platform`. */
export function evaluateRoute(
  route: Route,
  platform: Platform,
  policy: Document,
  request: Document,
  { terminal = false }: EvaluateOptions = {},
): Report {
  const verdict = judgeRoute(route, platform, policy, request, terminal);
  return verdict ? report(verdict.output) : routeUnavailable(route);
}

/** What `holdshort catalog-check` would print. `files` has the paths that the catalog names. */
export function evaluateCatalog(
  route: CatalogRoute,
  platform: Platform,
  catalog: Document,
  files: Readonly<Record<string, Document>>,
  { terminal = false }: EvaluateOptions = {},
): Report {
  requireOneOf("route", route, CATALOG_ROUTES);
  const setting = imagined(platform, terminal);
  const catalogBytes = bytesOf("catalog", catalog);
  const held = new Map(Object.entries(files).map(([path, it]) => [path, bytesOf("a file", it)]));
  const judge = (evaluator: Evaluator): Report => {
    const limit = maxBytes(evaluator, setting.runtime);
    const manifest = bounded(catalogBytes, limit);
    const round = evaluator.actions.catalogEntries(platform, manifest).map((entry) => ({
      policy: bounded(held.get(entry.policyPath), limit),
      request: bounded(held.get(entry.requestPath), limit),
    }));
    const val = { manifest, bound: round, judged: round, confirmed: round };
    return report(evaluator.actions.catalogCheck({ route, ...setting, observation: { tag: "read", val } }));
  };
  try {
    return ask(judge);
  } catch {
    return catalogUnavailable(route);
  }
}

function judgeRoute(
  route: Route,
  platform: Platform,
  policy: Document,
  request: Document,
  terminal: boolean,
): RouteVerdict | undefined {
  requireOneOf("route", route, ROUTES);
  const setting = imagined(platform, terminal);
  const [policyBytes, requestBytes] = [bytesOf("policy", policy), bytesOf("request", request)];
  try {
    return ask((evaluator) => {
      const limit = maxBytes(evaluator, setting.runtime);
      const val = { policy: bounded(policyBytes, limit), request: bounded(requestBytes, limit) };
      return evaluator.actions.routeCheck({ route, ...setting, observation: { tag: "read", val } });
    });
  } catch {
    return undefined;
  }
}

/** The probes of an ordinary process on `platform`. */
function imagined(platform: Platform, terminal: boolean) {
  requireOneOf("platform", platform, PLATFORMS);
  requireBoolean("terminal", terminal);
  return {
    runtime: { platform, permissionRuntime: false, childLogging: false },
    terminal: { input: terminal, errors: terminal },
  };
}

function maxBytes(evaluator: Evaluator, runtime: Runtime): number {
  return evaluator.actions.guard(runtime)?.maxBytes ?? 0;
}
