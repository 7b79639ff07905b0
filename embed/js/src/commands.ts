// Command rules on a machine that is held in memory.

import { Decider, only } from "./decider.js";
import { HeldMachine } from "./machine.js";
import type { Command, CommandOptions, CommandVerdict, Machine } from "./types.js";

/**
 * What `holdshort decide` would say about a shell string on `machine`.
 *
 * @throws {Undecided} if the rules or the project cannot be used, or the evaluator gave no answer.
 */
export function evaluateCommand(command: string, machine: Machine, options: CommandOptions = {}): CommandVerdict {
  return only(evaluateCommands([{ command }], machine, options));
}

/** As {@link evaluateCommand} for each string, in less time. */
export function evaluateCommands(
  commands: readonly Command[],
  machine: Machine,
  { cwd, ...options }: CommandOptions = {},
): CommandVerdict[] {
  return new Decider(options).decide(new HeldMachine(machine), commands, cwd);
}
