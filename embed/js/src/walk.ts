// Listing a project's inputs a level at a time. The evaluator says what to enter.

import type { PlanFacts } from "./generated/interfaces/holdshort-evaluator-checks.js";
import type { Listed } from "./generated/interfaces/holdshort-evaluator-sources.js";
import type { Entry, Scope } from "./generated/interfaces/holdshort-evaluator-tree.js";
import type { ReadFailure } from "./generated/interfaces/holdshort-evaluator-types.js";
import { ask } from "./engine.js";

export interface Walk {
  entries: Entry[];
  /** The entries whose content is wanted. */
  files: Entry[];
  /** The evaluator stopped the walk, or something could not be listed. */
  failed: boolean;
}

/** Yields each directory to list, so that a disk can answer later and a tree in memory at once. */
export function* walk(
  scope: Scope,
  roots: Entry[],
): Generator<{ path: string; most: number }, Walk, Entry[] | ReadFailure> {
  const found: Walk = { entries: [], files: [], failed: false };
  let tally = { entries: 0, excluded: 0, fileBytes: 0n, pathBytes: 0n, matchingWork: 0n };
  for (let level = roots; level.length > 0; ) {
    const selection = ask(({ tree }) => tree.select(scope, tally, level));
    found.entries = found.entries.concat(level);
    if (!selection) return { ...found, failed: true };
    tally = selection.tally;
    const next: Entry[] = [];
    for (const [index, entry] of level.entries()) {
      const step = selection.steps[index];
      if (step === "skip") entry.node = { tag: "skipped" };
      if (step === "read") found.files.push(entry);
      if (step !== "enter") continue;
      const most = Math.max(0, scope.maxListed + 1 - found.entries.length - next.length);
      const children = yield { path: entry.path, most };
      if (typeof children === "string") {
        entry.node = { tag: "failed", val: children };
        found.failed = true;
      } else {
        for (const child of children) next.push(child);
      }
    }
    level = next;
  }
  return found;
}

/** The files among `entries`, which are read unless they are too large. */
export function listedFiles({ maxFileBytes, maxTotalBytes }: Listed, entries: Entry[]): Walk {
  const sizes = entries.map(({ node }) => (node.tag === "file" ? node.val.size : 0n));
  const failed = sizes.some((size) => size > maxFileBytes) || sizes.reduce((sum, it) => sum + it, 0n) > maxTotalBytes;
  return { entries, files: entries.filter(({ node }) => node.tag === "file"), failed };
}

/** The facts of a plan before anything is observed. */
export function unobserved(config: string | undefined): PlanFacts {
  const unread = { tag: "failed", val: "other" } as const;
  const snapshot = { entries: [], changed: [] };
  return { config, policy: unread, workingDirectories: [], snapshot, policyAgain: unread };
}

/** The folders above `path`, outermost first, without the target. */
export function parents(path: string): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}
