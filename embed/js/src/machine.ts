// Answering the evaluator's queries about a machine that is held in memory.

import { bounded, bytesOf, PLATFORMS, requireOneOf, requirePath } from "./arguments.js";
import type { Answer, Query } from "./generated/interfaces/holdshort-evaluator-queries.js";
import { type Found, joined, resolve, split } from "./resolve.js";
import type { Machine, Platform, TreeEntry } from "./types.js";

interface Held {
  found: Found;
  bytes?: Uint8Array;
  /** A folder's entries. */
  below?: Map<string, Held>;
}

export class HeldMachine {
  readonly platform: Platform;
  readonly directory: string;
  readonly #variables: Map<string, Uint8Array>;
  readonly #paths = new Map<string, Held>();

  constructor({ platform, directory, env = {}, files = {} }: Machine) {
    requireOneOf("platform", platform, PLATFORMS);
    this.platform = platform;
    this.#variables = new Map(Object.entries(env).map(([name, value]) => [name, bytesOf(name, value)]));
    for (const [path, entry] of Object.entries(files)) this.#add(path, heldOf(path, entry));
    this.directory = this.#add(directory, folder());
  }

  answer(query: Query): Answer {
    if (query.tag === "variable") {
      const val = this.#variables.get(query.val);
      return val ? { tag: "document", val: { tag: "bytes", val } } : { tag: "failed", val: "not-found" };
    }
    // Files in memory have no times.
    if (query.tag === "modified") return { tag: "failed", val: "not-found" };
    if (query.tag === "resolve") return this.#resolve(query.val);
    const resolved = this.#resolve(query.val.path);
    if (resolved.tag !== "resolved") return resolved;
    const { bytes, below } = this.#paths.get(resolved.val.path) ?? {};
    if (query.tag === "read") {
      return { tag: "document", val: below ? { tag: "failed", val: "directory" } : bounded(bytes, query.val.limit) };
    }
    if (!below || below.size > query.val.limit) return { tag: "failed", val: below ? "too-large" : "not-found" };
    return {
      tag: "listed",
      val: Array.from(below, ([name, { found }]) => ({ name, kind: typeof found === "string" ? found : "link" })),
    };
  }

  #resolve(path: string): Answer {
    const resolver = resolve(this.platform, path);
    let step = resolver.next();
    while (!step.done) step = resolver.next(this.#paths.get(step.value)?.found ?? "missing");
    return step.value;
  }

  /** Adds the folders above it too. Returns the path as queries spell it. */
  #add(path: string, entry: Held): string {
    requirePath("each path of the machine", path);
    const { root, names } = split(this.platform, path);
    if (root === undefined || names.includes("..")) {
      throw new TypeError(`${JSON.stringify(path)} must be an absolute path without ".."`);
    }
    let parent: Held | undefined;
    for (const [depth, name] of ["", ...names].entries()) {
      const [at, added] = [joined(root, names.slice(0, depth)), depth === names.length ? entry : folder()];
      const known = this.#paths.get(at);
      if (known && !(known.below && added.below)) throw new TypeError(`${JSON.stringify(at)} is two things at once`);
      const held = known ?? added;
      this.#paths.set(at, held);
      parent?.below?.set(name, held);
      parent = held;
    }
    return joined(root, names);
  }
}

function folder(): Held {
  return { found: "directory", below: new Map() };
}

function heldOf(path: string, entry: TreeEntry): Held {
  const name = `the entry ${JSON.stringify(path)}`;
  if (typeof entry !== "object" || entry === null) return { found: "file", bytes: bytesOf(name, entry) };
  if ("directory" in entry) return folder();
  if ("executable" in entry) return { found: "executable", bytes: bytesOf(name, entry.executable) };
  if (!("link" in entry)) return { found: "file", bytes: bytesOf(name, entry) };
  requirePath(name, entry.link);
  return { found: { link: entry.link } };
}
