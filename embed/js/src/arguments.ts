// Callers' values, checked before the evaluator starts so that a mistake is not taken for a trap.

import type { Document as Saved } from "./generated/interfaces/holdshort-evaluator-types.js";
import type { CatalogRoute, Document, PlanOptions, Platform, Route } from "./types.js";

export const PLATFORMS: readonly Platform[] = ["linux", "macos", "windows"];
export const CATALOG_ROUTES: readonly CatalogRoute[] = ["mcp-stdio", "mcp-review"];
export const ROUTES: readonly Route[] = ["direct", "terminal", ...CATALOG_ROUTES];

const LONE_SURROGATE = /\p{Surrogate}/gu;

export function requireOneOf<T>(name: string, value: T, words: readonly T[]): void {
  if (!words.includes(value)) throw new TypeError(`${name} must be one of ${words.join(", ")}`);
}

export function requirePath(name: string, value: string): void {
  if (typeof value !== "string" || value.search(LONE_SURROGATE) >= 0) {
    throw new TypeError(`${name} must be a path, as a well-formed string`);
  }
}

export function requireText(name: string, value: string): void {
  if (typeof value !== "string" || value.search(LONE_SURROGATE) >= 0) {
    throw new TypeError(`${name} must be a well-formed string`);
  }
}

/** Only `true` counts, so that a string such as "false" does not pass for it. */
export function requireBoolean(name: string, value: boolean): void {
  requireOneOf(name, value, [true, false]);
}

export function requirePlanOptions({ config, format = "json" }: PlanOptions): void {
  if (config !== undefined) requirePath("config", config);
  requireOneOf("format", format, ["json", "text"]);
}

export function bytesOf(name: string, document: Document): Uint8Array {
  if (typeof document === "string") return encode(document);
  // `instanceof` would refuse an array from another realm, as test runners make them.
  if (Object.prototype.toString.call(document) === "[object Uint8Array]") return document;
  throw new TypeError(`${name} must be a string or a Uint8Array`);
}

/** A lone surrogate stays invalid. As U+FFFD, it would make two different actions equal. */
function encode(text: string): Uint8Array {
  const encoder = new TextEncoder();
  const bytes = encoder.encode(text);
  let [from, offset] = [0, 0];
  for (const { index } of text.matchAll(LONE_SURROGATE)) {
    offset += encoder.encode(text.slice(from, index)).length;
    from = index;
    const unit = text.charCodeAt(index);
    bytes.set([0xed, 0x80 | ((unit >> 6) & 0x3f), 0x80 | (unit & 0x3f)], offset);
  }
  return bytes;
}

/** Bytes past the evaluator's limit are not copied into it. */
export function bounded(bytes: Uint8Array | undefined, maxBytes: number): Saved {
  if (bytes === undefined) return { tag: "failed", val: "not-found" };
  return bytes.length > maxBytes ? { tag: "failed", val: "too-large" } : { tag: "bytes", val: bytes };
}
