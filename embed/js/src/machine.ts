// Answering the evaluator's queries about a machine that is held in memory.

import { bytesOf, PLATFORMS, requireOneOf, requirePath } from "./arguments.js";
import { type Answer, asBytes, type Observer, type Query } from "./facts.js";
import { type Found, joined, resolve, split } from "./resolve.js";
import type { Machine, Platform, TreeEntry } from "./types.js";

interface Held {
  found: Found;
  bytes?: Uint8Array;
  /** A folder's entries. */
  below?: Map<string, Held>;
}

export class HeldMachine implements Observer {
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

  answers(queries: readonly Query[]): Answer[] {
    return queries.map((query) => this.#answer(query));
  }

  #answer([sort, subject, limit]: Query): Answer {
    if (sort === "variable") {
      const value = this.#variables.get(subject);
      return value ? asBytes(value) : { failure: "not-found" };
    }
    // Files in memory have no times.
    if (sort === "modified") return { failure: "not-found" };
    const found = resolve(this.platform, subject, (path) => this.#paths.get(path)?.found ?? "missing");
    if (sort === "resolve" || (typeof found === "object" && "failure" in found)) return found;
    const { bytes, below } = this.#paths.get(typeof found === "string" ? subject : found.resolved[0]) ?? {};
    if (sort === "read") return bytes ? asBytes(bytes, limit) : { failure: below ? "directory" : "not-found" };
    if (!below || below.size > limit) return { failure: below ? "too-large" : "not-found" };
    return { names: Array.from(below, ([name, { found }]) => [name, typeof found === "string" ? found : "link"]) };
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
