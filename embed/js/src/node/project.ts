// Looking below a project's directory without following links.
//
// Node cannot open a file relative to a directory, so each part of a path is looked at before it is
// used, and what is opened is compared with what was seen.

import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import type { BigIntStats } from "node:fs";
import { opendir, readlink, realpath } from "node:fs/promises";
import { join } from "node:path";

import type { WantedFile } from "../generated/interfaces/holdshort-evaluator-checks.js";
import type { GitAnswer, GitRun } from "../generated/interfaces/holdshort-evaluator-sources.js";
import type { Entry, Node } from "../generated/interfaces/holdshort-evaluator-tree.js";
import type { Document, ReadFailure } from "../generated/interfaces/holdshort-evaluator-types.js";
import { parents } from "../walk.js";
import { failed, isSameFile, look, readFile, stream, Unreadable } from "./file.js";
import { runGit } from "./git.js";
import { platform } from "./probe.js";

const OWNER_EXECUTE = 0o100n;
/** Enough to keep Node's threads busy, and few enough to leave descriptors for the caller. */
const AT_ONCE = 8;

export class Project {
  readonly #root: string;
  readonly #stamps = new WeakMap<Entry, BigIntStats>();

  private constructor(root: string) {
    this.#root = root;
  }

  /** The target itself may be a link. */
  static async open(target: string): Promise<Project | ReadFailure> {
    try {
      await (await opendir(target)).close();
      return new Project(await realpath(target));
    } catch (error) {
      return failed(error).val;
    }
  }

  read({ path, maxBytes }: WantedFile): Promise<Document> {
    return this.#descend(path)
      .then(() => readFile(this.#locate(path), maxBytes))
      .catch(failed);
  }

  look(path: string): Promise<Entry> {
    return this.#descend(path).then(
      () => this.#entry(path),
      (error) => ({ path, node: failed(error) }),
    );
  }

  /** Up to `most` of a directory's children. */
  async list(path: string, most: number): Promise<Entry[] | ReadFailure> {
    try {
      const before = await this.#directory(path);
      const names: Buffer[] = [];
      // Node's types lack the encoding that gives a name's own bytes.
      for await (const { name } of await opendir(this.#locate(path), { encoding: "buffer" as BufferEncoding })) {
        if (names.length >= most) break;
        names.push(name as unknown as Buffer);
      }
      const children = await mapFewAtOnce(names.sort(Buffer.compare), async (name): Promise<Entry> => {
        if (!isUtf8(name)) return { path, node: { tag: "foreign-name", val: name } };
        return this.#entry(path === "." ? name.toString() : `${path}/${name.toString()}`);
      });
      return isSameFile(before, await this.#directory(path)) ? children : "changed";
    } catch (error) {
      return failed(error).val;
    }
  }

  /** An entry for each path that git lists. A directory is not entered. */
  lookAtListed(paths: string[]): Promise<Entry[]> {
    return mapFewAtOnce(paths, async (path): Promise<Entry> => {
      const entry = await this.look(path);
      const children = entry.node.tag === "directory" ? await this.list(path, 1) : [];
      if (children.length === 0) return entry;
      return { path, node: { tag: "failed", val: typeof children === "string" ? children : "directory" } };
    });
  }

  git(runs: GitRun[]): Promise<GitAnswer[]> {
    return mapFewAtOnce(runs, async (run): Promise<GitAnswer> => {
      const { folder, topic } = run;
      try {
        await this.#descend(folder);
        await this.#directory(folder);
      } catch (error) {
        return { folder, topic, outcome: { tag: "no-folder", val: failed(error).val } };
      }
      return { folder, topic, outcome: await runGit(this.#root, run) };
    });
  }

  /** Gives each file its digest, or a failure in its place. */
  async hash(files: Entry[]): Promise<void> {
    await mapFewAtOnce(files, async (entry) => {
      const [node, stamp] = [entry.node, this.#stamps.get(entry)];
      if (node.tag !== "file" || !stamp) return;
      const hash = createHash("sha256");
      try {
        await stream(this.#locate(entry.path), stamp, (chunk) => hash.update(chunk));
        node.val.content = { tag: "digest", val: hash.digest("hex") };
      } catch (error) {
        entry.node = failed(error);
      }
    });
  }

  #locate(path: string): string {
    // There, a colon would name another drive or a stream, not a child.
    if (platform === "windows" && path.includes(":")) throw new Unreadable("refused-path");
    return join(this.#root, path);
  }

  async #descend(path: string): Promise<void> {
    for (const parent of parents(path)) await this.#directory(parent);
  }

  async #directory(path: string): Promise<BigIntStats> {
    const stamp = await look(this.#locate(path));
    if (!stamp.isDirectory()) throw new Unreadable(stamp.isSymbolicLink() ? "link" : "not-found");
    return stamp;
  }

  async #entry(path: string): Promise<Entry> {
    try {
      const stamp = await look(this.#locate(path));
      const entry = { path, node: await nodeOf(this.#locate(path), stamp) };
      this.#stamps.set(entry, stamp);
      return entry;
    } catch (error) {
      return { path, node: failed(error) };
    }
  }
}

async function nodeOf(path: string, stamp: BigIntStats): Promise<Node> {
  if (stamp.isDirectory()) return { tag: "directory" };
  if (stamp.isSymbolicLink()) return { tag: "link", val: await readlink(path, "buffer") };
  if (!stamp.isFile()) return { tag: "special" };
  const executable = platform !== "windows" && (stamp.mode & OWNER_EXECUTE) !== 0n;
  return { tag: "file", val: { size: stamp.size, executable, content: { tag: "unread" } } };
}

async function mapFewAtOnce<T, U>(items: T[], work: (item: T) => Promise<U>): Promise<U[]> {
  const results = new Array<U>(items.length);
  const queue = items.entries();
  const drain = async () => {
    for (const [index, item] of queue) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, drain));
  return results;
}
