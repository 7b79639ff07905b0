// What is particular to command rules in JavaScript. test_commands.py compares them with the command.

import assert from "node:assert/strict";
import { symlinkSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import {
  addToRules, CommandRules, decideCommand, decideCommands, evaluateCommand, removeFromRules, Undecided, validate,
} from "../js/dist/node/index.js";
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

test("loaded rules keep no fact", async () => {
  writeFileSync("rules.json", rules);
  writeFileSync("notes", "");
  const loaded = new CommandRules({ rulesFile: "rules.json" });
  const decision = async (command, cwd) => (await loaded.decide(command, cwd)).decision;
  assert.equal(await decision("cat notes"), "allow");
  symlinkSync("notes", ".env.local");
  assert.equal(await decision("cat notes"), "ask");
  assert.equal(await decision("cat notes", "src"), "allow");
  writeFileSync("rules.json", rules.replace("read", "edit"));
  writeFileSync("src/rules.json", rules);
  process.chdir("src");
  assert.equal(await decision("ls"), "defer");
  assert.throws(() => new CommandRules({ cwd: "src" }), TypeError);
  await assert.rejects(loaded.answerHook("claude", {}), TypeError);
});

test("a wrong argument is a TypeError", async () => {
  for (const options of [{ ruleFile: "a" }, { rules, rulesFile: "a" }, { rules: null }, { cwd: 1 }, { project: 1 }]) {
    await assert.rejects(decideCommand("ls", options), TypeError);
  }
  await assert.rejects(decideCommand("ls", { sandbox: "false" }), TypeError);
  assert.throws(() => validate("linux", rules, { kind: "rules" }), TypeError);
  assert.throws(() => addToRules(rules, [{ key: "deny", value: "ls" }]), TypeError);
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

test("advice is added to the rules as they were saved, and can be taken out", () => {
  const lines = ["{", '\t"format_version": 1, "kind": "command-rules",', '\t"allow": [', '\t\t"a"', "\t]", "}"];
  const saved = `\ufeff${lines.join("\r\n")}\r\n`;
  const command = "frob 'é'; cat /home/me/notes/* > /srv/out";
  const { add } = JSON.parse(evaluateCommand(command, machine, { rules: saved }).json).advice;
  const followed = addToRules(saved, add);
  assert.deepEqual(followed.split("\r\n").slice(3, -2), [
    '\t\t"a",',
    "\t\t\"frob 'é'\"",
    "\t],",
    '\t"presets": ["read", "edit"],',
    '\t"paths": {"read": ["/home/me/notes"], "write": ["/srv/out"]}',
  ]);
  assert.equal(evaluateCommand(command, machine, { rules: followed }).decision, "allow");
  assert.equal(addToRules(followed, add), followed);
  assert.equal(removeFromRules(addToRules(saved, add.slice(0, 1)), add), saved);
  assert.throws(() => addToRules("{}", add), Undecided);
  assert.throws(() => addToRules(saved, [{ key: "allow", value: "a && b" }]), /would be invalid/);
});
