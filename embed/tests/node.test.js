// What the JavaScript package does when a read, the process or the evaluator goes wrong.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { closeSync, constants, openSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import promises from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import { join, resolve } from "node:path";
import { afterEach, beforeEach, mock, test } from "node:test";

import * as holdshort from "../js/dist/node/index.js";
import { EMBED, useScratch } from "./scratch.js";

const [POLICY, REQUEST] = ["policy", "request"].map((name) =>
  readFileSync(join(EMBED, `../fixtures/actions/${name}.json`), "utf8"),
);
const ROUTE = ["direct", "policy.json", "request.json"];
const reason = (report) => JSON.parse(report.stdout).reason;

useScratch();
beforeEach(() => {
  const entry = { id: "a", policyPath: resolve("policy.json"), requestPath: resolve("request.json") };
  writeFileSync("catalog.json", JSON.stringify({ schemaVersion: 1, actions: [entry] }));
});
afterEach(() => {
  mock.restoreAll();
  syncBuiltinESMExports();
});

/** Calls `act` just before the package opens `name` for the nth time. */
function beforeOpening(name, nth, act) {
  const real = promises.open;
  let seen = 0;
  mock.method(promises, "open", (path, flags) => {
    if (path.endsWith(name) && ++seen === nth) act();
    return real(path, flags);
  });
  syncBuiltinESMExports();
}

function inNewProcess({ flags = [], env }, name, ...args) {
  const call = [...flags, join(EMBED, "tests/call.js"), name, JSON.stringify(args)];
  return JSON.parse(execFileSync(process.execPath, call, { env: { ...process.env, ...env }, stdio: "pipe" }));
}

test("decide", () => {
  assert.equal(holdshort.decide("linux", Buffer.from(POLICY), REQUEST), "allow");
  assert.equal(holdshort.decide("linux", POLICY, REQUEST.replace("status", "push")), "ask");
  const tooLarge = { name: "Undecided", message: "policy: more than 65536 bytes" };
  assert.throws(() => holdshort.decide("linux", POLICY.padEnd(65537), REQUEST), tooLarge);
});

test("a lone surrogate is not replaced", () => {
  const [policy, request] = [POLICY.replace("status", "é🛫\ufffd"), REQUEST.replace("status", "é🛫\ud800")];
  const message = "request: line 3, column 75: not valid UTF-8";
  assert.throws(() => holdshort.decide("linux", policy, request), { message });
});

test("a wrong argument throws", async () => {
  for (const call of [
    () => holdshort.decide("plan9", POLICY, REQUEST),
    () => holdshort.decide("linux", JSON.parse(POLICY), REQUEST),
    () => holdshort.checkRoute("exec", "policy.json", "request.json"),
    () => holdshort.checkRoute("direct", 0, "request.json"),
    () => holdshort.checkRoute(...ROUTE, { signal: new AbortController() }),
    () => holdshort.checkCatalog("direct", "catalog.json"),
    () => holdshort.evaluateRoute("terminal", "linux", POLICY, REQUEST, { terminal: "no" }),
    () => holdshort.explain("linux", POLICY, REQUEST, { showEnv: "no" }),
    () => holdshort.planChecks(".", { format: "yaml" }),
    () => holdshort.evaluatePlan({ "./a": "" }),
    () => holdshort.evaluatePlan({ a: "", "a/b": "" }),
    () => holdshort.replay(),
  ]) {
    await assert.rejects(async () => call(), { name: "TypeError", message: /must be|no directory/ }, String(call));
  }
});

test("a stuck read ends at the deadline, or on the signal", async () => {
  // Each of Node's four file threads waits in the kernel for a writer.
  execFileSync("mkfifo", ["pipe"]);
  const stuck = Array.from({ length: 4 }, () => promises.open("pipe"));
  try {
    const controller = new AbortController();
    const cancelled = holdshort.checkRoute(...ROUTE, { signal: controller.signal });
    const late = [holdshort.checkRoute(...ROUTE), holdshort.checkCatalog("mcp-stdio", "catalog.json")];
    controller.abort();
    assert.equal(reason(await cancelled), "check-cancelled");
    assert.deepEqual((await Promise.all(late)).map(reason), ["check-timeout", "check-timeout"]);
  } finally {
    const writer = openSync("pipe", constants.O_RDWR);
    for (const file of await Promise.all(stuck)) await file.close();
    closeSync(writer);
  }
});

test("a signal that is already given cancels", async () => {
  const report = await holdshort.checkCatalog("mcp-stdio", "catalog.json", { signal: AbortSignal.abort() });
  assert.deepEqual([reason(report), report.status], ["check-cancelled", 2]);
});

test("a file that is replaced before its read has changed", async () => {
  writeFileSync("new.json", POLICY);
  beforeOpening("policy.json", 1, () => renameSync("new.json", "policy.json"));
  assert.equal((await holdshort.checkRoute(...ROUTE)).stderr, "policy: changed while it was read\n");
});

test("an edit revokes a catalog", async () => {
  beforeOpening("policy.json", 3, () => writeFileSync("policy.json", `${POLICY} `));
  assert.equal(reason(await holdshort.checkCatalog("mcp-stdio", "catalog.json")), "configuration-changed");
});

for (const path of ["src/new.js", ".agentic/checks.json"]) {
  test(`a write to ${path} between the two walks is refused`, async () => {
    beforeOpening("add.js", 1, () => writeFileSync(path, "{}"));
    assert.ok((await holdshort.planChecks()).stderr.includes(`${path}: changed during the snapshot`));
  });
}

test("an edit between the two walks is refused", async () => {
  const real = promises.opendir;
  let listings = 0;
  mock.method(promises, "opendir", (path, options) => {
    if (path.endsWith("src") && ++listings === 2) writeFileSync("src/add.js", "edited");
    return real(path, options);
  });
  syncBuiltinESMExports();
  assert.match((await holdshort.planChecks()).stderr, /src\/add.js: changed during the snapshot/);
});

test("the permission model and child_process logging are unsupported", () => {
  const flag = ["--permission", "--experimental-permission"].find((it) => process.allowedNodeEnvironmentFlags.has(it));
  for (const setting of [
    { flags: [flag, "--allow-fs-read=*"] },
    { env: { NODE_DEBUG: "child_process" } },
    { env: { NODE_DEBUG: "net,CHILD*" } },
  ]) {
    assert.equal(reason(inNewProcess(setting, "checkRoute", ...ROUTE)), "runtime-unsupported");
  }
  assert.equal(reason(inNewProcess({ env: { NODE_DEBUG: "net" } }, "checkRoute", ...ROUTE)), "policy-allow");
});

test("an evaluator that cannot start", () => {
  const starved = { flags: ["--wasm-max-mem-pages=1"] };
  const route = JSON.parse(inNewProcess(starved, "checkRoute", "terminal", ...ROUTE.slice(1)).stdout);
  assert.deepEqual([route.reason, route.runtime, route.terminal], ["check-unavailable", "not-checked", "not-checked"]);
  assert.equal(reason(inNewProcess(starved, "checkCatalog", "mcp-stdio", "catalog.json")), "check-unavailable");
  assert.equal(JSON.parse(inNewProcess(starved, "planChecks").stderr).code, "evaluator-unavailable");
});

test("a trap gives no verdict, and the next call starts afresh", () => {
  const code = `
    import { decide, replay } from ${JSON.stringify(join(EMBED, "js/dist/index.js"))};
    console.log(JSON.parse(replay(" ".repeat(32 << 20)).stderr).code, decide("linux", ...process.argv.slice(1)));`;
  const args = ["--wasm-max-mem-pages=256", "--input-type=module", "-e", code, POLICY, REQUEST];
  assert.equal(spawnSync(process.execPath, args, { encoding: "utf8" }).stdout, "evaluator-unavailable allow\n");
});
