// The loop that every decision on a shell string or a hook's event goes through.

import { Undecided } from "./actions.js";
import { answered } from "./answered.js";
import { bytesOf, requireBoolean, requirePath, requireText } from "./arguments.js";
import { evaluatorUnavailable } from "./engine.js";
import { asBytes, type Observer, type Query } from "./facts.js";
import type { Command, CommandDecision, CommandVerdict, Document, Report, RulesOptions } from "./types.js";

/** About so many strings, or so much of them, are decided together, as in the command. */
const MAX_INPUTS = 256;
const MAX_LENGTH = 64 << 10;

type ShellString = [text: string, cwd: string | null];

interface Reply {
  queries: Query[];
  verdicts: ([decision: CommandDecision, reason: string, json: string, notes: string] | null)[];
  output: [stdout: string, stderr: string, status: number] | null;
  refusal: string | null;
}

/** One decision's facts. None is kept for the next. */
class Rounds {
  readonly asked: Query[] = [];
  readonly #observer: Observer;
  readonly #setting: string;
  #observations = "";

  constructor(observer: Observer, choices: string) {
    this.#observer = observer;
    this.#setting = `{"platform":"${observer.platform}","directory":${JSON.stringify(observer.directory)},${choices}}`;
  }

  observe(queries: readonly Query[]): void {
    if (queries.length === 0) return;
    const answers = this.#observer.answers(queries);
    const observed = JSON.stringify(queries.map((query, index) => [query, answers[index]])).slice(1, -1);
    this.#observations += this.#observations ? `,${observed}` : observed;
    for (const query of queries) this.asked.push(query);
  }

  /** Calls the evaluator, and observes what it asks for. */
  next(task: object): Reply {
    const observations = `[${this.#observations}]`;
    const request = `{"setting":${this.#setting},"task":${JSON.stringify(task)},"observations":${observations}}`;
    const reply: Reply = JSON.parse(answered(({ embedding }) => embedding.round(request)));
    this.observe(reply.queries);
    return reply;
  }
}

export class Decider {
  /** The project and the rules, as members of a JSON object. */
  readonly choices: string;
  readonly sandbox: boolean;
  /** What nearly every decision in that directory asks. Each starts with fresh answers to these. */
  #standing: { directory: string; queries: Query[] } | undefined;

  constructor({ rules, rulesFile, project, sandbox = false, ...unknown }: RulesOptions) {
    // A misspelt `rulesFile` must not mean the usual rules.
    for (const name of Object.keys(unknown)) {
      throw new TypeError(`${name} is not one of rules, rulesFile, project, sandbox, or a decision's cwd`);
    }
    requireBoolean("sandbox", sandbox);
    if (project !== undefined) requirePath("project", project);
    this.choices = JSON.stringify({ project: project ?? null, rules: sourceOf(rules, rulesFile) }).slice(1, -1);
    this.sandbox = sandbox;
  }

  decide(observer: Observer, commands: readonly Command[], cwd: string | undefined): CommandVerdict[] {
    if (!Array.isArray(commands)) throw new TypeError("commands must be an array");
    const strings = Array.from(commands, (command: Command) => stringOf(command, cwd));
    const verdicts: CommandVerdict[] = [];
    let [group, length]: [ShellString[], number] = [[], 0];
    for (const string of strings) {
      group.push(string);
      length += string[0].length;
      if (group.length < MAX_INPUTS && length < MAX_LENGTH && string !== strings.at(-1)) continue;
      verdicts.push(...this.#together(this.#start(observer), group));
      [group, length] = [[], 0];
    }
    return verdicts;
  }

  answerHook(observer: Observer, agent: string, event: Document): Report {
    requireText("agent", agent);
    const bytes = bytesOf("event", event);
    try {
      const task = { hook: { agent, event: asBytes(bytes, answered(({ hooks }) => hooks.maxEventBytes())) } };
      for (const rounds = this.#start(observer); ; ) {
        const { output, queries } = rounds.next(task);
        if (output) return { stdout: output[0], stderr: output[1], status: output[2] };
        if (queries.length === 0) throw new Undecided("it asked for nothing");
      }
    } catch (error) {
      if (!(error instanceof Undecided)) throw error;
      return evaluatorUnavailable(error.cause ?? error);
    }
  }

  #start(observer: Observer): Rounds {
    const rounds = new Rounds(observer, this.choices);
    if (this.#standing?.directory === observer.directory) {
      rounds.observe(this.#standing.queries);
    } else {
      // If it refuses, so will the decision.
      while (rounds.next({ decide: { sandbox: false, strings: [] } }).queries.length > 0);
      this.#standing = { directory: observer.directory, queries: [...rounds.asked] };
    }
    return rounds;
  }

  #together(rounds: Rounds, all: ShellString[]): CommandVerdict[] {
    const decided = new Map<ShellString, CommandVerdict>();
    for (let strings = all; ; strings = strings.filter((string) => !decided.has(string))) {
      const { verdicts, queries, refusal } = rounds.next({ decide: { sandbox: this.sandbox, strings } });
      if (refusal !== null) throw new Undecided(refusal);
      for (const [index, string] of strings.entries()) {
        const verdict = verdicts[index];
        if (!verdict) continue;
        const [decision, reason, json, notes] = verdict;
        decided.set(string, { decision, reason, json, notes, place: this.sandbox ? JSON.parse(json).place : null });
      }
      if (queries.length === 0) return all.map((string) => decided.get(string) ?? only([]));
    }
  }
}

/** The verdict of a batch of one. */
export function only([verdict]: CommandVerdict[]): CommandVerdict {
  if (verdict) return verdict;
  throw new Undecided("the evaluator gave no answer");
}

function stringOf(given: Command, usualCwd: string | undefined): ShellString {
  const { command, cwd = usualCwd } = typeof given === "object" && given ? given : { command: given };
  requireText("command", command);
  if (cwd !== undefined) requirePath("cwd", cwd);
  return [command, cwd ?? null];
}

function sourceOf(rules: Document | undefined, file: string | undefined): unknown {
  if (file !== undefined) {
    if (rules !== undefined) throw new TypeError("give rules or rulesFile, not both");
    requirePath("rulesFile", file);
    return { file };
  }
  if (rules === undefined) return "usual";
  return { given: asBytes(bytesOf("rules", rules), answered(({ authoring }) => authoring.maxDocumentBytes())) };
}
