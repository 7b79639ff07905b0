// Queries and their answers, in the JSON of the evaluator's `embedding.round`.

import type { FileKind } from "./generated/interfaces/holdshort-evaluator-queries.js";
import type { Platform, ReadFailure } from "./generated/interfaces/holdshort-evaluator-types.js";

type Sort = "variable" | "read" | "resolve" | "list-folder" | "modified";

export type Query = [sort: Sort, subject: string, limit: number];

export type Bytes = { text: string } | { base64: string } | { failure: ReadFailure };

/** A bare kind is for a path that leads through no link, and is its own real path. */
export type Resolved =
  | FileKind
  | { resolved: [path: string, kind: FileKind, links: string[]] }
  | { failure: ReadFailure };

export type Answer = Bytes | Resolved | { names: [name: string, kind: FileKind][] };

/** A machine, on a disk or in memory. */
export interface Observer {
  readonly platform: Platform;
  /** The working directory, as queries spell it. Empty if there is none, which the evaluator refuses. */
  readonly directory: string;
  /** Answers one round's queries. */
  answers(queries: readonly Query[]): Answer[];
}

/** It throws where the usual decoder would put U+FFFD, and so make a name stand for another file. */
export const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Bytes past the limit are not copied into the evaluator. */
export function asBytes(bytes: Uint8Array, maxBytes = Infinity): Bytes {
  if (bytes.length > maxBytes) return { failure: "too-large" };
  try {
    return { text: UTF8.decode(bytes) };
  } catch {
    return { base64: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) };
  }
}
