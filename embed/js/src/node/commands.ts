// Command rules on this machine.

import { deciding, only } from "../decider.js";
import type { Command, CommandOptions, CommandVerdict } from "../types.js";
import { platform } from "./probe.js";
import { answer, workingDirectory } from "./queries.js";

/**
 * `holdshort decide`: judges a shell string. It looks at the files and the environment anew, and runs nothing.
 *
 * @throws {Undecided} if the rules or the project cannot be used, or the evaluator gave no answer.
 */
export async function decideCommand(command: string, options: CommandOptions = {}): Promise<CommandVerdict> {
  return only(await decideCommands([{ command }], options));
}

/** As {@link decideCommand} for each string, in less time. */
export async function decideCommands(
  commands: readonly Command[],
  options: CommandOptions = {},
): Promise<CommandVerdict[]> {
  const decider = deciding(platform, workingDirectory(), commands, options);
  let step = decider.next();
  while (!step.done) step = decider.next(await answer(step.value));
  return step.value;
}
