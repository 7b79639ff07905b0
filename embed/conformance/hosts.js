// Each host takes the paths of captures, and gives `{stdout, stderr, status}` for each.

import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { build } from "esbuild";

import { replay } from "../js/dist/node/index.js";
import { launchChromium } from "./chromium.js";

const EMBED = join(import.meta.dirname, "..");
const OUTPUT = { encoding: "utf8", maxBuffer: Infinity };

/** A program that takes a capture's path as its last argument. */
export function command(program, ...args) {
  return (files) =>
    files.map((file) => {
      const { error, stdout, stderr, status } = spawnSync(program, [...args, file], OUTPUT);
      if (error) throw error;
      return { stdout, stderr, status };
    });
}

function node(files) {
  return files.map((file) => replay(readFileSync(file)));
}

function python(files) {
  const args = [join(import.meta.dirname, "replay.py"), ...files];
  const env = { ...process.env, PYTHONPATH: join(EMBED, "python") };
  return JSON.parse(execFileSync(join(EMBED, ".venv/bin/python"), args, { ...OUTPUT, env }));
}

async function chromium(files) {
  const entryPoints = [join(EMBED, "js/dist/index.js")];
  const { outputFiles } = await build({ entryPoints, bundle: true, globalName: "holdshort", write: false });
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.setContent("<input type=file multiple>");
    await page.addScriptTag({ content: outputFiles[0].text });
    await page.setInputFiles("input", files);
    return await page.$eval("input", async (input) => {
      const reports = [];
      for (const file of input.files) {
        reports.push(globalThis.holdshort.replay(new Uint8Array(await file.arrayBuffer())));
      }
      return reports;
    });
  } finally {
    await browser.close();
  }
}

export const HOSTS = {
  native: command(join(EMBED, ".hosts/native"), "replay"),
  pulley: command(join(EMBED, ".hosts/pulley"), "replay"),
  node,
  chromium,
  python,
};
