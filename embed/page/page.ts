// Shows the evaluator's answers as the user types.

import type { Platform, Report, Route } from "../js/dist/index.js";
import { evaluateRoute, explain, identify, validate } from "../js/dist/index.js";
import { byId, element, show } from "./dom.js";
import { Editor } from "./editor.js";
import { EXAMPLES } from "./examples.js";

const [policy, request] = [new Editor("policy"), new Editor("request")];
const chosen = (id: string) => byId(id, HTMLSelectElement).value;
const ticked = (id: string) => byId(id, HTMLInputElement).checked;
const platform = () => chosen("platform") as Platform;

/** The example on show. It follows the platform until the user edits it. */
let example = Object.values(EXAMPLES)[0];

function update(): void {
  if (example) ({ policy: policy.text, request: request.text } = example(platform()));
  const report = evaluateRoute(chosen("route") as Route, platform(), policy.text, request.text, {
    terminal: ticked("terminal"),
  });
  showVerdict(report);
  show("report", report.stdout);
  show("status", `exit status ${report.status}`);
  const explanation = explain(platform(), policy.text, request.text, { showEnv: ticked("show-env") });
  show("explanation", explanation.stdout + explanation.stderr);
  for (const editor of [policy, request]) editor.annotate(validate(platform(), editor.text));
}

function showVerdict({ stdout, stderr }: Report): void {
  const { policyDecision, reason, route, terminal } = JSON.parse(stdout) as Record<string, string>;
  const decided = policyDecision !== "unknown";
  const caveat = terminal === "unavailable" ? `, but the ${route} route needs a terminal` : "";
  byId("verdict", HTMLElement).className = policyDecision ?? "";
  show("decision", decided ? `${policyDecision}` : "no decision");
  show("consequence", decided ? `Both documents are valid${caveat}.` : stderr || `${reason}`);
}

for (const [name, make] of Object.entries(EXAMPLES)) {
  const button = element("button", name);
  button.addEventListener("click", () => {
    example = make;
    update();
  });
  byId("examples", HTMLElement).append(button);
}
document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLTextAreaElement) example = undefined;
  update();
});
update();
const { version, digest } = identify();
show("identity", `Evaluator ${version}, the same component as in the command-line tool · ${digest}`);
