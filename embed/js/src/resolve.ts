// Where a path leads, on a disk or in memory. `realpath` stops at a missing name, and hides the links.

import type { Resolved } from "./facts.js";
import type { FileKind } from "./generated/interfaces/holdshort-evaluator-queries.js";
import type { Platform } from "./generated/interfaces/holdshort-evaluator-types.js";

/** Linux gives up after as many. */
const MAX_LINKS = 40;
const WINDOWS_ROOT = /^(?:[a-z]:|\/\/[^/]+\/[^/]+|(?=\/))/i;

/** What is at a path, without following it. */
export type Found = Exclude<FileKind, "link"> | { link: string };

/** A path as queries spell it. */
export function spelled(platform: Platform, path: string): string {
  return platform === "windows" ? path.replace(/^\\\\\?\\/, "").replaceAll("\\", "/") : path;
}

/** A path's names, and what stands before its first `/` if it is absolute: a drive, a share or nothing. */
export function split(platform: Platform, path: string): { root: string | undefined; names: string[] } {
  const text = spelled(platform, path);
  const root = (platform === "windows" ? WINDOWS_ROOT : /^(?=\/)/).exec(text)?.[0];
  return { root, names: text.slice(root?.length).split("/").filter((name) => name !== "" && name !== ".") };
}

export function joined(root: string, names: readonly string[]): string {
  return `${root}/${names.join("/")}`;
}

export function resolve(platform: Platform, path: string, find: (path: string) => Found): Resolved {
  const start = split(platform, path);
  const links: string[] = [];
  // `real` is what lies below the root, with a `/` before each name.
  let [root, real, rest] = [start.root ?? "", "", start.names.reverse()];
  let kind = "directory" as FileKind;
  const parent = () => real.slice(0, Math.max(real.lastIndexOf("/"), 0));
  for (let name = rest.pop(); name !== undefined; name = rest.pop()) {
    real = name === ".." ? parent() : `${real}/${name}`;
    if (kind === "missing" && name !== "..") continue;
    const found = find(root + (real || "/"));
    kind = typeof found === "string" ? found : "directory";
    if (typeof found === "string") continue;
    if (links.length === MAX_LINKS) return { failure: "other" };
    links.push(root + real);
    const target = split(platform, found.link);
    [root, real] = [target.root || root, target.root === undefined ? parent() : ""];
    rest = rest.concat(target.names.reverse());
  }
  const whole = root + (real || "/");
  return whole === path && links.length === 0 ? kind : { resolved: [whole, kind, links] };
}
