// Answering the evaluator's queries about this machine.

import { type Dirent, realpathSync, type Stats, statSync } from "node:fs";
import { lstat, opendir, readlink, realpath } from "node:fs/promises";
import { join } from "node:path";

import type {
  Answer, BoundedPath, FileKind, ListedName, Query,
} from "../generated/interfaces/holdshort-evaluator-queries.js";
import type { Document } from "../generated/interfaces/holdshort-evaluator-types.js";
import { type Found, resolve, spelled } from "../resolve.js";
import { failed, readFile, Unreadable } from "./file.js";
import { platform } from "./probe.js";

// Node would put U+FFFD in a name that is not UTF-8, and so name another file.
const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Empty if there is none, which the evaluator refuses. */
export function workingDirectory(): string {
  try {
    return spelled(platform, UTF8.decode(realpathSync.native(".", "buffer")));
  } catch {
    return "";
  }
}

export async function answer(query: Query): Promise<Answer> {
  try {
    switch (query.tag) {
      case "variable":
        return { tag: "document", val: variable(query.val) };
      case "modified": {
        const { mtimeNs } = statSync(query.val, { bigint: true });
        return { tag: "document", val: { tag: "text", val: mtimeNs.toString() } };
      }
      case "read":
        return { tag: "document", val: await read(query.val) };
      case "list-folder":
        return { tag: "listed", val: await list(query.val) };
      case "resolve": {
        const resolver = resolve(platform, query.val);
        let step = resolver.next();
        while (!step.done) step = resolver.next(await find(step.value));
        return step.value;
      }
    }
  } catch (error) {
    return failed(error);
  }
}

function variable(name: string): Document {
  const val = process.env[name];
  if (typeof val !== "string") throw new Unreadable("not-found");
  // Node does not give a value's bytes, so this may stand for any.
  if (val.includes("\ufffd")) throw new Unreadable("other");
  return { tag: "text", val };
}

async function read({ path, limit }: BoundedPath): Promise<Document> {
  const document = await readFile(path, limit);
  const isLink = document.tag === "failed" && document.val === "link";
  return isLink ? readFile(UTF8.decode(await realpath(path, "buffer")), limit) : document;
}

async function find(path: string): Promise<Found> {
  let stats: Stats;
  try {
    stats = await lstat(path);
  } catch (error) {
    if (failed(error).val === "not-found") return "missing";
    throw error;
  }
  const kind = kindOf(stats);
  if (kind === "link") return { link: UTF8.decode(await readlink(path, "buffer")) };
  return kind === "file" && (platform === "windows" || stats.mode & 0o111) ? "executable" : kind;
}

async function list({ path, limit }: BoundedPath): Promise<ListedName[]> {
  const names: ListedName[] = [];
  // Latin-1 keeps every byte of a name.
  for await (const entry of await opendir(path, { encoding: "latin1" })) {
    if (names.length === limit) throw new Unreadable("too-large");
    const name = UTF8.decode(Buffer.from(entry.name, "latin1"));
    // On Windows, a listing does not tell a link from another reparse point, such as a file of OneDrive's.
    names.push({ name, kind: kindOf(platform === "windows" ? await lstat(join(path, name)) : entry) });
  }
  return names;
}

function kindOf(found: Stats | Dirent): FileKind {
  if (found.isSymbolicLink()) return "link";
  if (found.isDirectory()) return "directory";
  return found.isFile() ? "file" : "special";
}
