// The loop that every decision on a shell string goes through. Its caller answers the queries.

import { Undecided } from "./actions.js";
import { answered } from "./answered.js";
import { bounded, bytesOf, requireBoolean, requirePath, requireText } from "./arguments.js";
import type {
  CommandFacts, CommandInput, CommandStep, RulesSource,
} from "./generated/interfaces/holdshort-evaluator-commands.js";
import type { Answer, Query } from "./generated/interfaces/holdshort-evaluator-queries.js";
import type { Platform } from "./generated/interfaces/holdshort-evaluator-types.js";
import type { Command, CommandOptions, CommandVerdict } from "./types.js";

/** About so many strings, or so much of them, are decided together, as in the command. */
const MAX_INPUTS = 256;
const MAX_LENGTH = 64 << 10;

export type Deciding<T> = Generator<Query, T, Answer>;

export function* deciding(
  platform: Platform,
  directory: string,
  commands: readonly Command[],
  { rules, rulesFile, project, cwd, sandbox = false, ...unknown }: CommandOptions,
): Deciding<CommandVerdict[]> {
  // A misspelt `rulesFile` must not mean the usual rules.
  for (const name of Object.keys(unknown)) {
    throw new TypeError(`${name} is not one of rules, rulesFile, project, cwd, sandbox`);
  }
  requireBoolean("sandbox", sandbox);
  if (!Array.isArray(commands)) throw new TypeError("commands must be an array");
  if (project !== undefined) requirePath("project", project);
  const strings = Array.from(commands, (command: Command) => stringOf(command, cwd));
  const setting = { platform, directory, project, rules: sourceOf(rules, rulesFile), style: "json" as const };

  const verdicts: CommandVerdict[] = [];
  let [inputs, length]: [CommandInput[], number] = [[], 0];
  for (const val of strings) {
    inputs.push({ tag: "command", val });
    length += val.text.length;
    if (inputs.length < MAX_INPUTS && length < MAX_LENGTH && val !== strings.at(-1)) continue;
    verdicts.push(...(yield* together({ ...setting, inputs, observations: [] }, sandbox)));
    [inputs, length] = [[], 0];
  }
  return verdicts;
}

/** The verdict of a batch of one. */
export function only([verdict]: CommandVerdict[]): CommandVerdict {
  if (verdict) return verdict;
  throw new Undecided("the evaluator gave no answer");
}

function stringOf(given: Command, usualCwd: string | undefined) {
  const { command, cwd = usualCwd } = typeof given === "object" && given ? given : { command: given };
  requireText("command", command);
  if (cwd !== undefined) requirePath("cwd", cwd);
  return { text: command, cwd };
}

function sourceOf(rules: CommandOptions["rules"], file: string | undefined): RulesSource {
  if (file !== undefined) {
    if (rules !== undefined) throw new TypeError("give rules or rulesFile, not both");
    requirePath("rulesFile", file);
    return { tag: "file", val: file };
  }
  if (rules === undefined) return { tag: "usual" };
  const bytes = bytesOf("rules", rules);
  return { tag: "given", val: bounded(bytes, answered(({ authoring }) => authoring.maxDocumentBytes())) };
}

function* together(facts: CommandFacts, sandbox: boolean): Deciding<CommandVerdict[]> {
  const all = facts.inputs;
  const decided = new Map<CommandInput, CommandVerdict>();
  for (;;) {
    const { verdicts, queries } = step(facts, sandbox);
    for (const [index, input] of facts.inputs.entries()) {
      const it = verdicts[index];
      if (!it) continue;
      const { out: json, err: notes } = it.output;
      const place = sandbox ? JSON.parse(json).place : null;
      decided.set(input, { decision: it.decision, reason: it.reason, json, notes, place });
    }
    if (queries.length === 0) return all.map((input) => decided.get(input) ?? only([]));
    facts.inputs = facts.inputs.filter((input) => !decided.has(input));
    for (const query of queries) facts.observations.push({ query, answer: yield query });
  }
}

function step(facts: CommandFacts, sandbox: boolean): CommandStep {
  const stepped = answered(({ commands }) => {
    try {
      return sandbox ? commands.decideSandboxed(facts) : commands.decide(facts);
    } catch (error) {
      // The bindings throw a refusal. Unlike a trap, it leaves the instance fit to keep.
      const refusal = (error as { payload?: { reason: string } }).payload;
      if (refusal) return new Undecided(refusal.reason);
      throw error;
    }
  });
  if (stepped instanceof Undecided) throw stepped;
  return stepped;
}
