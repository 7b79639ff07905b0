// Editing the text of command rules. The evaluator does it, and leaves every other byte as it was.

import { Undecided } from "./actions.js";
import { answered } from "./answered.js";
import { bounded, bytesOf, requireOneOf, requireText } from "./arguments.js";
import type { RulesEntry } from "./types.js";

const KEYS: readonly RulesEntry["key"][] = ["presets", "allow", "paths.read", "paths.write"];

/**
 * The rules with these entries, each once. A report's `advice.add` is such a list.
 *
 * @throws {Undecided} if the rules are invalid, or would be.
 */
export function addToRules(rules: string, entries: readonly RulesEntry[]): string {
  return edited("addToRules", rules, entries);
}

/** As {@link addToRules}, but takes the entries out. */
export function removeFromRules(rules: string, entries: readonly RulesEntry[]): string {
  return edited("removeFromRules", rules, entries);
}

function edited(change: "addToRules" | "removeFromRules", rules: string, entries: readonly RulesEntry[]): string {
  requireText("rules", rules);
  if (!Array.isArray(entries)) throw new TypeError("entries must be an array");
  const checked = entries.map(({ key, value }: RulesEntry) => {
    requireOneOf("key", key, KEYS);
    requireText("value", value);
    return { key, value };
  });
  const { content, output } = answered(({ authoring }) => {
    const document = bounded(bytesOf("rules", rules), authoring.maxDocumentBytes());
    return authoring[change]({ path: "the rules", document }, checked);
  });
  if (!content) throw new Undecided(output.err.trim());
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(content);
}
