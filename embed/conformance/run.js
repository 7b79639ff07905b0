// Replays every vector on every host, or on the one command that is given, and compares the bytes.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";

import { identify } from "../js/dist/index.js";
import { command, HOSTS } from "./hosts.js";
import { vectors } from "./vectors.js";

/** The first line that differs in each part of a report. */
function differences(expected, actual) {
  return Object.keys(expected)
    .filter((part) => expected[part] !== actual?.[part])
    .map((part) => {
      const [want, got] = [expected, actual].map((report) => String(report?.[part]).split(/(?<=\n)/));
      const line = [...want, undefined].findIndex((text, index) => text !== got[index]);
      return `  ${part}\n    want ${JSON.stringify(want[line])}\n    got  ${JSON.stringify(got[line])}`;
    });
}

const { positionals: given } = parseArgs({ allowPositionals: true });
const hosts = given.length > 0 ? { [given[0]]: command(...given) } : HOSTS;
const folder = mkdtempSync(join(tmpdir(), "holdshort-conformance-"));
try {
  const cases = Array.from(vectors(identify()), ({ name, capture, expected }) => {
    const file = join(folder, `${name}.json`);
    writeFileSync(file, capture);
    return { name, file, expected };
  });
  for (const [host, replayAll] of Object.entries(hosts)) {
    const started = performance.now();
    const reports = await replayAll(cases.map(({ file }) => file));
    const failed = cases.filter(({ name, expected }, index) => {
      const found = differences(expected, reports[index]);
      if (found.length > 0) console.log([`${host}: ${name}`, ...found].join("\n"));
      return found.length > 0;
    });
    const seconds = ((performance.now() - started) / 1000).toFixed(1);
    const passed = cases.length - failed.length;
    console.log(`${host}: ${passed} of ${cases.length} vectors are identical (${seconds} s)`);
    if (failed.length > 0 || cases.length === 0) process.exitCode = 1;
  }
} finally {
  rmSync(folder, { recursive: true });
}
