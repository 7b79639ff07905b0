// The npm package's command, with a script as its platform's program.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, test } from "node:test";

import { EMBED, useScratch } from "./scratch.js";

const NAME = `@holdshort/${process.platform}-${process.arch}`;
const PLATFORM = `node_modules/${NAME}`;
const PROGRAM = `${PLATFORM}/bin/holdshort`;
const LAUNCHER = "node_modules/holdshort/bin/holdshort.js";

const manifest = (folder, fields) => writeFileSync(`${folder}/package.json`, JSON.stringify(fields));
const program = (script) => writeFileSync(PROGRAM, `#!/bin/sh\n${script}`, { mode: 0o755 });
const own = (optionalDependencies) =>
  manifest("node_modules/holdshort", { type: "module", version: "1.0.0", optionalDependencies });

useScratch();
beforeEach(() => {
  cpSync(join(EMBED, "packages/holdshort.js"), LAUNCHER);
  own({ [NAME]: "1.0.0" });
  mkdirSync(`${PLATFORM}/bin`, { recursive: true });
  manifest(PLATFORM, { version: "1.0.0" });
  program("echo ran");
});

test("arguments, streams and the status pass through", () => {
  program('printf "[%s]" "$@"; cat >&2; exit 3');
  const { stdout, stderr, status } = spawnSync(LAUNCHER, ["--help", "", "$a b"], { input: "in", encoding: "utf8" });
  assert.deepEqual([stdout, stderr, status], ["[--help][][$a b]", "in", 3]);
});

for (const signal of ["INT", "TERM", "HUP", "QUIT"]) {
  test(`SIG${signal} reaches the program, which is waited for`, async () => {
    program(`trap 'exit 7' ${signal}; echo ready; for _ in $(seq 600); do sleep 0.05; done`);
    const child = spawn(LAUNCHER);
    await once(child.stdout, "data");
    child.kill(`SIG${signal}`);
    assert.deepEqual(await once(child, "exit"), [7, null]);
  });
}

test("a program that is killed is no success", () => {
  program("kill -TERM $$");
  assert.equal(spawnSync(LAUNCHER).signal, "SIGTERM");
  program("kill -KILL $$");
  assert.equal(spawnSync(LAUNCHER).status, 137);
});

for (const [words, damage] of [
  ["is missing", () => rmSync(PLATFORM, { recursive: true })],
  ["or damaged", () => rmSync(PROGRAM)],
  ["is 1.0.1", () => manifest(PLATFORM, { version: "1.0.1" })],
  ["did not start", () => chmodSync(PROGRAM, 0o644)],
  ["there is no package", () => own({})],
]) {
  test(`it exits 2 and says "${words}"`, () => {
    damage();
    const { stdout, stderr, status } = spawnSync(LAUNCHER, { encoding: "utf8" });
    assert.deepEqual([stdout, status], ["", 2]);
    assert.ok(stderr.includes(words), stderr);
  });
}
