// What is particular to command rules in JavaScript. test_commands.py compares them with the command.

import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { test } from "node:test";

import { decideCommand, decideCommands, evaluateCommand, Undecided } from "../js/dist/node/index.js";
import { useScratch } from "./scratch.js";

const rules = JSON.stringify({ format_version: 1, kind: "command-rules", presets: ["read"] });
const machine = { platform: "linux", directory: "/app" };

useScratch();

test("each decision looks anew, and a refusal spoils no later one", async () => {
  assert.equal((await decideCommand("cat later", { rules })).decision, "allow");
  await assert.rejects(decideCommand("ls", { rules: "" }), Undecided);
  symlinkSync(".env", "later");
  assert.equal((await decideCommand("cat later", { rules })).decision, "ask");
});

test("a wrong argument is a TypeError", async () => {
  for (const options of [{ ruleFile: "a" }, { rules, rulesFile: "a" }, { rules: null }, { cwd: 1 }, { project: 1 }]) {
    await assert.rejects(decideCommand("ls", options), TypeError);
  }
  for (const commands of ["ls", [null], [{}], ["\ud800"]]) await assert.rejects(decideCommands(commands), TypeError);
  for (const files of [{ src: "" }, { "/a/../b": "" }, { "/app": "" }, { "/a/b": "", "/a": "" }, { "/a": 1 }]) {
    assert.throws(() => evaluateCommand("ls", { ...machine, files }, { rules }), TypeError);
  }
});

test("a Windows machine's links lead across drives", () => {
  const files = { "C:\\app\\out": { link: "D:\\data" }, "D:/data/notes": "" };
  const { json } = evaluateCommand("cat out/notes", { platform: "windows", directory: "C:\\app", files }, { rules });
  assert.deepEqual(JSON.parse(json).parts[0].paths.map(({ path }) => path), ["D:/data/notes"]);
});
