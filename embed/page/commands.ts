// The tab of command rules.

import type { CommandVerdict, RulesEntry } from "../js/dist/index.js";
import { addToRules, evaluateCommand, removeFromRules, validate } from "../js/dist/index.js";
import { byId, element, show } from "./dom.js";
import { Editor } from "./editor.js";
import { COMMAND_EXAMPLES, MACHINE, RULES } from "./examples.js";
import { keptControls } from "./kept.js";
import { listed, painted, type Part, pasteable } from "./parts.js";
import { Picker } from "./picker.js";

/** What the page shows of `schemas/command-decision.json`. */
interface Report {
  place_reason?: string;
  advice?: { add: (RulesEntry & { any_code: boolean })[]; obstacle: string | null };
  parts: Part[];
}

const MEANINGS = {
  allow: "It would run without a question.",
  defer: "The agent's own permissions would decide.",
  ask: "You would be asked first.",
  deny: "It would be refused.",
};

const command = byId("command", HTMLTextAreaElement);
const sandbox = byId("sandbox", HTMLInputElement);
const rules = new Editor("rules");
const presets = byId("presets", HTMLFieldSetElement);
const boxes = Array.from(presets.querySelectorAll("input"));
const apply = byId("apply", HTMLButtonElement);

rules.text = RULES;
const keepControls = keptControls("rules", "sandbox");

export function startCommands(): void {
  new Picker("command-examples", ["command"], COMMAND_EXAMPLES, update);
  // The rules' text is the one truth. The boxes edit it, and show what it says.
  for (const box of boxes) {
    box.addEventListener("input", (event) => {
      event.stopPropagation();
      edit(box.checked ? addToRules : removeFromRules, [{ key: "presets", value: box.value }]);
    });
  }
  byId("commands", HTMLElement).addEventListener("input", update);
  const files = Object.entries(MACHINE.files).map(([path, entry]) => {
    return element("li", typeof entry === "object" && "link" in entry ? `${path} → ${entry.link}` : path);
  });
  byId("files", HTMLElement).append(...files);
  update();
}

function edit(change: typeof addToRules, entries: RulesEntry[]): void {
  try {
    rules.text = change(rules.text, entries);
    update();
  } catch (error) {
    // Rules that are at a limit can take no more.
    update();
    showAdvice({ add: [], obstacle: (error as Error).message });
  }
}

function update(): void {
  keepControls();
  const verdict = judged(command.value);
  const decided = verdict instanceof Error ? undefined : verdict;
  const report: Report = decided ? JSON.parse(decided.json) : { parts: [] };
  if (verdict instanceof Error) {
    showVerdict("unknown", "no decision", "Nothing is allowed until the rules are mended.", verdict.message);
  } else if (report.parts.length === 0) {
    showVerdict("unknown", "no command", "Type one, or pick an example.", "");
  } else {
    showVerdict(verdict.decision, verdict.decision, meaningOf(verdict), verdict.reason);
  }
  const place = report.parts.length > 0 && decided?.decision !== "deny" ? decided?.place : null;
  byId("place", HTMLElement).hidden = !place;
  show("place", place === "sandbox" ? "Place: in the sandbox" : `Place: outside the sandbox (${report.place_reason})`);
  // An `ask` or a `deny` that the verdict explains is meant to stand.
  const isMeant = decided?.decision !== "defer" && report.advice?.obstacle?.endsWith(decided?.reason ?? "");
  showAdvice(isMeant ? undefined : report.advice);
  show("command-report", decided?.json ?? "");
  byId("breakdown", HTMLElement).hidden = report.parts.length === 0;
  byId("painted", HTMLElement).replaceChildren(painted(command.value, report.parts));
  byId("parts", HTMLElement).replaceChildren(listed(command.value, report.parts));

  rules.annotate(validate(MACHINE.platform, rules.text, { kind: "command-rules" }));
  presets.disabled = !decided;
  // Only rules that the evaluator has accepted are parsed here.
  const chosen: string[] = decided ? (JSON.parse(rules.text.trim()).presets ?? []) : [];
  for (const box of boxes) box.checked = chosen.includes(box.value);
}

function judged(text: string): CommandVerdict | Error {
  try {
    return evaluateCommand(text, MACHINE, { rules: rules.text, sandbox: sandbox.checked });
  } catch (error) {
    return error as Error;
  }
}

function meaningOf({ decision, place }: CommandVerdict): string {
  if (decision !== "allow" || !place) return MEANINGS[decision];
  return `It would run ${place === "sandbox" ? "in" : "outside"} the sandbox, without a question.`;
}

function showVerdict(tone: string, decision: string, meaning: string, reason: string): void {
  byId("command-verdict", HTMLElement).className = `verdict ${tone}`;
  show("command-decision", decision);
  show("command-meaning", meaning);
  show("command-reason", reason);
}

function showAdvice(advice: Report["advice"]): void {
  const { add = [], obstacle = null } = advice ?? {};
  byId("advice", HTMLElement).hidden = !advice;
  show("advice-lead", obstacle ?? "To allow it, add");
  const rows = add.map(({ key, value, any_code }) => {
    const row = element("li", element("code", pasteable(value)), " to ", element("code", key));
    if (any_code) row.append(" ", element("strong", "allows any code"));
    return row;
  });
  byId("additions", HTMLElement).replaceChildren(...rows);
  apply.hidden = add.length === 0;
  apply.onclick = () => {
    edit(addToRules, add);
    // The button is gone, and the keyboard's place must not go with it.
    byId("command-verdict", HTMLElement).focus({ preventScroll: true });
  };
}
