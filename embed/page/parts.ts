// A decision's parts: marked in the command, and listed with their reasons.

import type { CommandDecision } from "../js/dist/index.js";
import { element } from "./dom.js";

/** What the page shows of `schemas/command-decision.json`. */
export interface Part {
  /** In bytes of UTF-8. */
  span: { start: number; end: number };
  decision: CommandDecision;
  reason: string;
  /** Its own words, if it starts a later part. */
  wrapper?: string;
  argv: unknown[];
}

const GRAVITY: CommandDecision[] = ["allow", "defer", "ask", "deny"];
const EXCERPT_LENGTH = 160;
const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** The command, with each stretch marked as its innermost part. Of parts that share a span, the gravest shows. */
export function painted(command: string, parts: Part[]): DocumentFragment {
  const bytes = new TextEncoder().encode(command);
  const size = ({ span }: Part) => span.end - span.start;
  const gravity = ({ decision }: Part) => GRAVITY.indexOf(decision);
  const layers = Array.from(parts.entries());
  layers.sort(([i, a], [j, b]) => size(b) - size(a) || gravity(a) - gravity(b) || j - i);
  const owners = new Int32Array(bytes.length).fill(-1);
  for (const [index, { span }] of layers) owners.fill(index, span.start, span.end);

  const [fragment, numbered] = [new DocumentFragment(), new Set<Part>()];
  for (let start = 0, end = 1; start < (parts.length > 0 ? bytes.length : 0); start = end++) {
    while (end < bytes.length && owners[end] === owners[start]) end++;
    const [index, text] = [owners[start] ?? -1, visible(UTF8.decode(bytes.subarray(start, end)))];
    const part = parts[index];
    if (!part) {
      fragment.append(text);
      continue;
    }
    const mark = element("mark", text);
    Object.assign(mark, { className: part.decision, title: `${part.decision}: ${part.reason}` });
    if (!numbered.has(part)) mark.dataset.number = String(index + 1);
    numbered.add(part);
    fragment.append(mark);
  }
  return fragment;
}

export function listed(command: string, parts: Part[]): DocumentFragment {
  const bytes = new TextEncoder().encode(command);
  const fragment = new DocumentFragment();
  for (const { span, decision, reason, wrapper, argv } of parts) {
    const text = excerpt(wrapper ?? UTF8.decode(bytes.subarray(span.start, span.end)));
    const details = element("div", element("code", text));
    // What a wrapper starts has the wrapper's span.
    const [program] = argv;
    if (typeof program === "string" && !text.startsWith(program)) {
      details.append(element("small", "as ", element("code", excerpt(program))));
    }
    details.append(element("p", visible(reason)));
    const item = element("li", element("strong", decision), details);
    item.className = decision;
    fragment.append(item);
  }
  return fragment;
}

function excerpt(text: string): string {
  const characters = Array.from(text.slice(0, 2 * EXCERPT_LENGTH + 1));
  return visible(characters.length > EXCERPT_LENGTH ? `${characters.slice(0, EXCERPT_LENGTH).join("")}…` : text);
}

/** Spells out the characters that would hide, or reorder their neighbours. */
function visible(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (it) => `\\u{${it.codePointAt(0)?.toString(16)}}`);
}

/** A JSON string that can be pasted as it is shown. */
export function pasteable(text: string): string {
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(/[\p{Cc}\p{Cf}]/gu, (hidden) => hidden.split("").map(escaped).join(""));
}
