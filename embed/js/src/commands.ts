// Command rules on a machine that is held in memory.

import { deciding, only } from "./decider.js";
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
  options: CommandOptions = {},
): CommandVerdict[] {
  const held = new HeldMachine(machine);
  const decider = deciding(held.platform, held.directory, commands, options);
  let step = decider.next();
  while (!step.done) step = decider.next(held.answer(step.value));
  return step.value;
}
