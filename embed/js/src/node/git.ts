// Running git as the evaluator asks.

import { execFile } from "node:child_process";
import { access, constants, realpath, stat } from "node:fs/promises";
import { delimiter, isAbsolute, join, sep } from "node:path";

import type { GitOutcome, GitRun } from "../generated/interfaces/holdshort-evaluator-sources.js";
import { platform } from "./probe.js";

const MAX_ERROR_BYTES = 64 << 10;
const DROPPED = /^GIT_(?!CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_|VALUE_))/i;

/** `root` is the target's real path. */
export async function runGit(root: string, run: GitRun): Promise<GitOutcome> {
  const program = await find(root);
  if (!program) return { tag: "failed", val: "not on PATH, outside the project" };
  const inherited = Object.entries(process.env).filter(([name]) => !DROPPED.test(name));
  const env = Object.fromEntries([...inherited, ...run.variables]);
  const options = { env, encoding: "buffer", maxBuffer: run.maxBytes, timeout: run.timeoutMs } as const;
  return new Promise<GitOutcome>((resolve) => {
    const child = execFile(program, ["-C", join(root, run.folder), ...run.args], options, (error, stdout, stderr) => {
      const [status, err] = [error ? error.code : 0, stderr.toString("utf8", 0, MAX_ERROR_BYTES)];
      if (status === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") {
        resolve({ tag: "exited", val: { status: 0, out: { tag: "failed", val: "too-large" }, err } });
      } else if (typeof status === "number") {
        resolve({ tag: "exited", val: { status, out: { tag: "bytes", val: stdout }, err } });
      } else {
        resolve({ tag: "failed", val: status ?? "it did not finish" });
      }
    });
    child.stdin?.end();
  }).catch((error: unknown) => ({ tag: "failed", val: String(error) }));
}

/** The first git on PATH that the project cannot have supplied. */
async function find(root: string): Promise<string | undefined> {
  const isOutside = async (path: string) => !`${await realpath(path)}${sep}`.startsWith(join(root, sep));
  for (const folder of (process.env.PATH ?? "").split(delimiter).filter(isAbsolute)) {
    const path = join(folder, platform === "windows" ? "git.exe" : "git");
    const isUsable = async () => {
      await access(path, constants.X_OK);
      return (await stat(path)).isFile() && (await isOutside(folder)) && isOutside(path);
    };
    if (await isUsable().catch(() => false)) return path;
  }
  return undefined;
}
