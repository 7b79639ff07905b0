// The bounded reader.

import { type BigIntStats, closeSync, constants, fstatSync, lstatSync, openSync, readSync } from "node:fs";
import { lstat, open } from "node:fs/promises";

import type { Document, ReadFailure } from "../generated/interfaces/holdshort-evaluator-types.js";
import { platform } from "./probe.js";

const CHUNK_BYTES = 256 << 10;
// It does not block, even if a FIFO has just taken the file's place. Windows lacks the last three.
const OPEN = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK | constants.O_NOCTTY;

const FAILURES: Record<string, ReadFailure> = {
  ENOENT: "not-found",
  ENOTDIR: "not-found",
  EACCES: "permission-denied",
  EPERM: "permission-denied",
  ERR_ACCESS_DENIED: "permission-denied",
  EISDIR: "directory",
  ELOOP: "link",
  EMFILE: "exhausted",
  ENFILE: "exhausted",
  ENOMEM: "exhausted",
};

/** A failure that the host found itself, where the system reported none. */
export class Unreadable extends Error {
  constructor(readonly failure: ReadFailure) {
    super(failure);
  }
}

export function failed(error: unknown): { tag: "failed"; val: ReadFailure } {
  if (error instanceof Unreadable) return { tag: "failed", val: error.failure };
  return { tag: "failed", val: FAILURES[(error as NodeJS.ErrnoException).code ?? ""] ?? "other" };
}

export function look(path: string): Promise<BigIntStats> {
  return lstat(path, { bigint: true });
}

export function isSameFile(one: BigIntStats, other: BigIntStats): boolean {
  // On Windows, some versions of Node give one `dev` for a path and another for a descriptor.
  return (platform === "windows" || one.dev === other.dev) && one.ino === other.ino;
}

/** Links among the file's parents are followed, and it is none itself. */
export async function readFile(path: string, maxBytes: number): Promise<Document> {
  try {
    const before = await look(path);
    requireReadable(before, maxBytes);
    const bytes = new Uint8Array(Number(before.size));
    await stream(path, before, (chunk, offset) => bytes.set(chunk, offset));
    return { tag: "bytes", val: bytes };
  } catch (error) {
    return failed(error);
  }
}

/** Hands a file to `take` in chunks. It throws unless the file is still as `before` says at the end. */
export async function stream(
  path: string,
  before: BigIntStats,
  take: (chunk: Uint8Array, offset: number) => void,
): Promise<void> {
  const size = Number(before.size);
  const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size || 1));
  const file = await open(path, OPEN);
  try {
    let offset = 0;
    // An empty file is read too: those under /proc claim to be empty and are not.
    do {
      const { bytesRead } = await file.read(buffer, 0, Math.min(buffer.length, size - offset || 1));
      if (bytesRead > 0 !== size > 0) throw new Unreadable("changed");
      take(buffer.subarray(0, bytesRead), offset);
      offset += bytesRead;
    } while (offset < size);
    requireUnchanged(before, await file.stat({ bigint: true }));
  } finally {
    await file.close();
  }
}

/** As {@link readFile}, but it blocks, and throws its failure. */
export function readFileAtOnce(path: string, maxBytes: number): Uint8Array {
  const before = lstatSync(path, { bigint: true });
  requireReadable(before, maxBytes);
  // One byte more, since files under /proc claim to be empty and are not.
  const buffer = Buffer.allocUnsafe(Number(before.size) + 1);
  const file = openSync(path, OPEN);
  try {
    let length = 0;
    for (let count = 1; count > 0 && length < buffer.length; length += count) {
      count = readSync(file, buffer, length, buffer.length - length, null);
    }
    if (length !== Number(before.size)) throw new Unreadable("changed");
    requireUnchanged(before, fstatSync(file, { bigint: true }));
    return buffer.subarray(0, length);
  } finally {
    closeSync(file);
  }
}

function requireReadable(found: BigIntStats, maxBytes: number): void {
  if (found.isSymbolicLink()) throw new Unreadable("link");
  if (!found.isFile()) throw new Unreadable(found.isDirectory() ? "directory" : "special");
  if (found.size > maxBytes) throw new Unreadable("too-large");
}

function requireUnchanged(before: BigIntStats, after: BigIntStats): void {
  const fields = ["mode", "size", "mtimeNs", "ctimeNs"] as const;
  if (!isSameFile(before, after) || fields.some((field) => before[field] !== after[field])) {
    throw new Unreadable("changed");
  }
}
