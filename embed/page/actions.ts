// The tab of action policies.

import type { Platform, Report, Route } from "../js/dist/index.js";
import { evaluateRoute, explain, validate } from "../js/dist/index.js";
import { byId, show } from "./dom.js";
import { Editor } from "./editor.js";
import { actionExamples } from "./examples.js";
import { keptControls } from "./kept.js";
import { Picker } from "./picker.js";

const [policy, request] = [new Editor("policy"), new Editor("request")];
const chosen = (id: string) => byId(id, HTMLSelectElement).value;
const ticked = (id: string) => byId(id, HTMLInputElement).checked;
const platform = () => chosen("platform") as Platform;
const keepControls = keptControls("route", "platform", "terminal", "show-env");

export function startActions(): void {
  const picker = new Picker("action-examples", ["policy", "request"], actionExamples(platform), update);
  byId("actions", HTMLElement).addEventListener("input", () => {
    picker.refresh();
    update();
  });
  update();
}

function update(): void {
  keepControls();
  const report = evaluateRoute(chosen("route") as Route, platform(), policy.text, request.text, {
    terminal: ticked("terminal"),
  });
  showVerdict(report);
  show("report", report.stdout);
  show("status", `exit status ${report.status}`);
  const explanation = explain(platform(), policy.text, request.text, { showEnv: ticked("show-env") });
  show("explanation", explanation.stdout + explanation.stderr);
  policy.annotate(validate(platform(), policy.text, { kind: "policy" }));
  request.annotate(validate(platform(), request.text, { kind: "request" }));
}

function showVerdict({ stdout, stderr }: Report): void {
  const report = JSON.parse(stdout) as Record<string, string>;
  const { policyDecision, reason, route } = report;
  const decided = policyDecision !== "unknown";
  // Green must mean that it can run.
  const isStranded = policyDecision === "allow" && report.terminal === "unavailable";
  byId("verdict", HTMLElement).className = `verdict ${isStranded ? "deny" : policyDecision}`;
  show("decision", isStranded ? "not run" : decided ? `${policyDecision}` : "no decision");
  show("consequence", `The ${route} route ${decided ? conduct(report) : `would run nothing. ${stderr || reason}`}`);
}

/** The route check's report, in words. */
function conduct({ policyDecision, askBehavior, terminal }: Record<string, string>): string {
  if (policyDecision === "deny") return "would not run it.";
  if (terminal === "unavailable") return "would not run it: it needs a terminal.";
  if (askBehavior === "terminal-confirmation") return "would ask at the terminal, and run it after a yes.";
  return policyDecision === "allow" ? "would run it without asking." : "would not run it: it cannot ask.";
}
