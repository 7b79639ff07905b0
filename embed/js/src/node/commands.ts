// Command rules on this machine.

import { isAbsolute } from "node:path";

import { Decider, only } from "../decider.js";
import type { Command, CommandOptions, CommandVerdict, Document, Report, RulesOptions } from "../types.js";
import { thisMachine } from "./queries.js";

/**
 * Command rules, loaded once for many decisions. Each looks at the files and the environment anew, and runs nothing.
 * That includes the rules files, which are parsed again only if they have changed.
 */
export class CommandRules {
  readonly #decider: Decider;

  constructor(options: RulesOptions = {}) {
    const [rulesFile, project] = [options.rulesFile, options.project].map(anchored);
    this.#decider = new Decider({ ...options, rulesFile, project });
  }

  /**
   * `holdshort decide`: judges a shell string that would start in `cwd`.
   *
   * @throws {Undecided} if the rules or the project cannot be used, or the evaluator gave no answer.
   */
  async decide(command: string, cwd?: string): Promise<CommandVerdict> {
    return only(await this.decideAll([{ command }], cwd));
  }

  /** As {@link decide} for each string, in less time. */
  async decideAll(commands: readonly Command[], cwd?: string): Promise<CommandVerdict[]> {
    return this.#decider.decide(thisMachine(), commands, cwd);
  }

  /**
   * What `holdshort hook AGENT` answers to an event. Pass all of the report on to the agent.
   *
   * The package confines no command, takes no checkpoint and runs no check. So no answer counts on a sandbox, a
   * command that would destroy a file gets `ask`, and a stop is sent back if the project has checks. Any failure gives
   * status 2, which blocks.
   */
  async answerHook(agent: string, event: Document): Promise<Report> {
    return this.#decider.answerHook(thisMachine(), agent, event);
  }
}

/** So that a later change of directory does not lead to other rules. `resolve` would take `..` out across a link. */
function anchored(path: string | undefined): string | undefined {
  return typeof path === "string" && !isAbsolute(path) ? `${process.cwd()}/${path}` : path;
}

let last: Decider | undefined;

/** {@link CommandRules.decide}, for a caller that keeps no rules. */
export async function decideCommand(command: string, options: CommandOptions = {}): Promise<CommandVerdict> {
  return only(await decideCommands([{ command }], options));
}

/** As {@link decideCommand} for each string, in less time. */
export async function decideCommands(
  commands: readonly Command[],
  { cwd, ...options }: CommandOptions = {},
): Promise<CommandVerdict[]> {
  const wanted = new Decider(options);
  if (last?.choices !== wanted.choices || last.sandbox !== wanted.sandbox) last = wanted;
  return last.decide(thisMachine(), commands, cwd);
}
