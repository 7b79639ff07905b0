// Answering the evaluator's queries about this machine.
//
// A decision makes dozens of small looks, and each would wait its turn in Node's thread pool. So these block.

import { type Dirent, lstatSync, opendirSync, readlinkSync, realpathSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";

import { type Answer, asBytes, type Bytes, type Observer, type Query, UTF8 } from "../facts.js";
import type { FileKind } from "../generated/interfaces/holdshort-evaluator-queries.js";
import { type Found, resolve, spelled } from "../resolve.js";
import { failed, readFileAtOnce, Unreadable } from "./file.js";
import { platform } from "./probe.js";

export function thisMachine(): Observer {
  return { platform, directory: workingDirectory(), answers };
}

function workingDirectory(): string {
  try {
    return spelled(platform, realPath("."));
  } catch {
    return "";
  }
}

function realPath(path: string): string {
  return UTF8.decode(realpathSync.native(path, "buffer"));
}

function answers(queries: readonly Query[]): Answer[] {
  // One round's paths mostly share their folders.
  const seen = new Map<string, Found>();
  const findOnce = (path: string) => {
    const found = seen.get(path) ?? find(path);
    seen.set(path, found);
    return found;
  };
  return queries.map((query) => answer(query, findOnce));
}

function answer([sort, subject, limit]: Query, find: (path: string) => Found): Answer {
  try {
    switch (sort) {
      case "variable":
        return variable(subject);
      case "modified":
        return { text: statSync(subject, { bigint: true }).mtimeNs.toString() };
      case "read":
        return read(subject, limit);
      case "list-folder":
        return { names: list(subject, limit) };
      case "resolve":
        return resolve(platform, subject, find);
    }
  } catch (error) {
    return { failure: failed(error).val };
  }
}

function variable(name: string): Bytes {
  const text = process.env[name];
  if (typeof text !== "string") return { failure: "not-found" };
  // Node does not give a value's bytes, so this may stand for any.
  return text.includes("\ufffd") ? { failure: "other" } : { text };
}

function read(path: string, limit: number): Bytes {
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (!found) return { failure: "not-found" };
  return asBytes(readFileAtOnce(found.isSymbolicLink() ? realPath(path) : path, limit));
}

function find(path: string): Found {
  let stats: Stats | undefined;
  try {
    stats = lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (failed(error).val !== "not-found") throw error;
  }
  if (!stats) return "missing";
  const kind = kindOf(stats);
  if (kind === "link") return { link: UTF8.decode(readlinkSync(path, "buffer")) };
  return kind === "file" && (platform === "windows" || stats.mode & 0o111) ? "executable" : kind;
}

function list(path: string, limit: number): [string, FileKind][] {
  const names: [string, FileKind][] = [];
  // Latin-1 keeps every byte of a name.
  const folder = opendirSync(path, { encoding: "latin1" });
  try {
    for (let entry = folder.readSync(); entry; entry = folder.readSync()) {
      if (names.length === limit) throw new Unreadable("too-large");
      const name = UTF8.decode(Buffer.from(entry.name, "latin1"));
      // On Windows, a listing does not tell a link from another reparse point, such as a file of OneDrive's.
      names.push([name, kindOf(platform === "windows" ? lstatSync(join(path, name)) : entry)]);
    }
  } finally {
    folder.closeSync();
  }
  return names;
}

function kindOf(found: Stats | Dirent): FileKind {
  if (found.isSymbolicLink()) return "link";
  if (found.isDirectory()) return "directory";
  return found.isFile() ? "file" : "special";
}
