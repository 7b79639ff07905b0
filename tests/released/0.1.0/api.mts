// A program written against this release's JavaScript API. It uses every public name, and runs in `files`.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";

import * as holdshort from "holdshort";

const read = (path: string): holdshort.Document => readFileSync(path);
const text = (path: string): string => readFileSync(path, "utf8");
const json = ({ stdout, status }: holdshort.Report) => {
  assert.equal(status satisfies number, 0);
  return JSON.parse(stdout);
};
const [policy, request] = [read("actions/policy.json"), text("actions/allow.json")];

for (const platform of ["linux", "macos"] satisfies holdshort.Platform[]) {
  for (const name of ["allow", "ask", "deny"] satisfies holdshort.Decision[]) {
    const decision: "allow" | "ask" | "deny" = holdshort.decide(platform, policy, read(`actions/${name}.json`));
    assert.equal(decision, name);
  }
}
assert.throws(() => holdshort.decide("windows", policy, request), holdshort.Undecided);
assert.ok(new holdshort.Undecided("why") instanceof Error);

const atTerminal: holdshort.EvaluateOptions = { terminal: true };
for (const route of ["direct", "terminal", "mcp-stdio", "mcp-review"] satisfies holdshort.Route[]) {
  assert.equal(json(holdshort.evaluateRoute(route, "linux", policy, request, atTerminal)).reason, "policy-allow");
}
const routeCheck = json(holdshort.replay(read("actions/route-capture.json")));
assert.deepEqual(json(holdshort.evaluateRoute("mcp-stdio", "linux", policy, request)), routeCheck);
const paths = ["actions/policy.json", "actions/allow.json"] as const;
assert.deepEqual(json(await holdshort.checkRoute("mcp-stdio", ...paths)), routeCheck);
const cancelled: holdshort.CheckOptions = { signal: AbortSignal.abort() };
assert.match((await holdshort.checkRoute("direct", ...paths, cancelled)).stdout, /check-cancelled/);

const catalog = text("actions/catalog.json");
const catalogCheck = json(holdshort.replay(text("actions/catalog-capture.json")));
const names = ["policy", "allow", "ask", "deny"].map((name) => `actions/${name}.json`);
const files = Object.fromEntries(names.map((name) => [`/tmp/released/${name}`, read(name)]));
assert.deepEqual(json(holdshort.evaluateCatalog("mcp-stdio", "linux", catalog, files)), catalogCheck);
const review: holdshort.CatalogRoute = "mcp-review";
assert.equal(json(holdshort.evaluateCatalog(review, "linux", catalog, files, atTerminal)).route, review);
writeFileSync("moved.json", catalog.replaceAll("/tmp/released", process.cwd()));
assert.deepEqual(json(await holdshort.checkCatalog("mcp-stdio", "moved.json")), catalogCheck);
assert.match((await holdshort.checkCatalog(review, "moved.json", cancelled)).stdout, /check-cancelled/);

const identity: holdshort.Identity = holdshort.identify();
const options: holdshort.PlanOptions = { config: ".agentic/checks.json", format: "json" };
const digests = (plan: Record<string, string>) => [plan.policy_digest, plan.source_digest];
const stored = (project: string) => digests(JSON.parse(text(`${project}/.agentic/runs/plan.json`)));
for (const project of ["format-1", "format-2"]) {
  const plan = json(await holdshort.planChecks(project, options));
  assert.deepEqual(digests(plan), stored(project));
  assert.deepEqual([plan.planner_digest, plan.generator.version], [identity.digest, identity.version]);
  assert.deepEqual(json(holdshort.replay(read(`${project}/.agentic/runs/capture.json`))), plan);
}
assert.match((await holdshort.planChecks()).stderr, /diagnostic/);
const tree: Record<string, holdshort.TreeEntry> = {
  ".agentic/checks.json": read("format-2/.agentic/checks.json"),
  "src/add.sh": { link: "lib/add.sh" },
  "src/lib": { directory: true },
  "src/lib/add.sh": read("format-2/src/lib/add.sh"),
  "src/read me.txt": text("format-2/src/read me.txt"),
  "src/test.sh": { executable: read("format-2/src/test.sh") },
};
assert.deepEqual(digests(json(holdshort.evaluatePlan(tree))), stored("format-2"));
assert.match(holdshort.evaluatePlan(tree, { format: "text" }).stdout, /sh test\.sh/);

const showEnv: holdshort.ExplainOptions = { showEnv: true };
assert.doesNotMatch(holdshort.explain("linux", policy, request.replace("é", "other")).stdout, /"other"/);
assert.match(holdshort.explain("linux", policy, request.replace("é", "other"), showEnv).stdout, /"other"/);

assert.deepEqual(holdshort.validate("linux", policy), []);
const faulty = '{"schemaVersion": 2, "defaultDecision": "Ask", "rules": []}';
const [fault]: holdshort.Diagnostic[] = holdshort.validate("linux", faulty);
assert.ok(fault.message && fault.help && fault.span && !fault.earlier);
const { start, end, before, marked, after }: holdshort.Span = fault.span;
const expected: holdshort.Position[] = [{ line: 1, column: 41 }, { line: 1, column: 46 }];
assert.deepEqual([fault.key, marked, before + marked + after], ["defaultDecision", '"Ask"', faulty]);
assert.deepEqual([start, end], expected);
