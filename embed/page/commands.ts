// The tab of command rules.

import { type CommandVerdict, evaluateCommand, validate } from "../js/dist/index.js";
import { byId, element, show } from "./dom.js";
import { Editor } from "./editor.js";
import { COMMAND_EXAMPLES, MACHINE, RULES } from "./examples.js";
import { listed, painted, type Part } from "./parts.js";
import { Picker } from "./picker.js";

const MEANINGS = {
  allow: "Every part is covered, so it would run without a question.",
  defer: "The agent's own permissions would decide.",
  ask: "You would be asked first.",
  deny: "It would be refused.",
};

const command = byId("command", HTMLTextAreaElement);
const rules = new Editor("rules");
const presets = byId("presets", HTMLFieldSetElement);
const boxes = Array.from(presets.querySelectorAll("input"));

export function startCommands(): void {
  rules.text = written(RULES);
  new Picker("command-examples", ["command"], COMMAND_EXAMPLES, update);
  // The rules' text is the one truth. The boxes edit it, and show what it says.
  presets.addEventListener("input", () => {
    rules.text = written({ ...parsedRules(), presets: boxes.filter((box) => box.checked).map((box) => box.value) });
  });
  byId("commands", HTMLElement).addEventListener("input", update);
  const files = Object.entries(MACHINE.files).map(([path, entry]) => {
    return element("li", typeof entry === "object" && "link" in entry ? `${path} → ${entry.link}` : path);
  });
  byId("files", HTMLElement).append(...files);
  update();
}

function update(): void {
  const verdict = judged(command.value);
  const decided = verdict instanceof Error ? undefined : verdict;
  const parts = decided ? (JSON.parse(decided.json) as { parts: Part[] }).parts : [];
  byId("command-verdict", HTMLElement).className = `verdict ${decided?.decision ?? "unknown"}`;
  show("command-decision", decided?.decision ?? "no decision");
  show("command-meaning", decided ? MEANINGS[decided.decision] : "Nothing is allowed until this is mended.");
  show("command-reason", verdict instanceof Error ? verdict.message : verdict.reason);
  show("command-report", decided?.json ?? "");
  byId("painted", HTMLElement).replaceChildren(painted(command.value, parts));
  byId("parts", HTMLElement).replaceChildren(listed(command.value, parts));

  rules.annotate(validate(MACHINE.platform, rules.text));
  // Parsing and writing faulty rules could lose some of them, such as a repeated key.
  presets.disabled = !decided;
  const chosen = decided ? (parsedRules().presets ?? []) : [];
  for (const box of boxes) box.checked = chosen.includes(box.value);
}

function judged(text: string): CommandVerdict | Error {
  try {
    return evaluateCommand(text, MACHINE, { rules: rules.text });
  } catch (error) {
    return error as Error;
  }
}

/** Only for rules that the evaluator has accepted. */
function parsedRules(): { presets?: string[] } {
  return JSON.parse(rules.text.trim());
}

/** JSON with each list of strings on one line. No string holds a line break. */
function written(value: object): string {
  return JSON.stringify(value, null, 2).replace(/\[\n(?: *".*",?\n)+ *\]/g, (list) => {
    return list.replace(/,\n */g, ", ").replace(/\n */g, "");
  });
}
