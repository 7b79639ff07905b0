#!/usr/bin/env node
// Starts the native program of this platform's package. Hooks call that program directly.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";

const require = createRequire(import.meta.url);
const { version, optionalDependencies } = require("../package.json");
const name = `@holdshort/${process.platform}-${process.arch}`;
const windows = process.platform === "win32";
const REINSTALL = `install holdshort again, together with its optional dependency ${name}`;

// An agent takes any other status of a hook as leave to go on.
function fail(message, help) {
  console.error(`error: ${message}\n  help: ${help}`);
  process.exit(2);
}

function program() {
  if (!(name in optionalDependencies)) fail(`there is no package ${name}`, "build Holdshort with cargo");
  try {
    const found = require(`${name}/package.json`).version;
    if (found !== version) fail(`holdshort is ${version}, but ${name} is ${found}`, REINSTALL);
    return require.resolve(`${name}/bin/holdshort${windows ? ".exe" : ""}`);
  } catch {
    fail(`${name}, which holds the program, is missing or damaged`, REINSTALL);
  }
}

function start(path) {
  const failed = ({ code }) => fail(`${path} did not start: ${code}`, REINSTALL);
  try {
    return spawn(path, process.argv.slice(2), { stdio: "inherit" }).on("error", failed);
  } catch (error) {
    failed(error);
  }
}

// A Windows console tells the child itself, and `kill` would end it before it has cleaned up.
const signals = windows ? ["SIGINT", "SIGBREAK"] : ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];
for (const signal of signals) process.on(signal, () => windows || child.kill(signal));

const child = start(program()).on("exit", (status, signal) => {
  process.exitCode = status ?? 128 + constants.signals[signal];
  if (signals.includes(signal)) process.removeAllListeners(signal).kill(process.pid, signal);
});
