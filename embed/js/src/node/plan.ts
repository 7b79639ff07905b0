// Two passes over a project's inputs: one for the digests, and one to see that they still hold.

import { isDeepStrictEqual } from "node:util";

import { requirePath, requirePlanOptions } from "../arguments.js";
import type { PlanFacts } from "../generated/interfaces/holdshort-evaluator-checks.js";
import type { Entry, Scope, Snapshot } from "../generated/interfaces/holdshort-evaluator-tree.js";
import { ask, evaluatorUnavailable, report } from "../engine.js";
import type { PlanOptions, Report } from "../types.js";
import { unobserved, walk, type Walk } from "../walk.js";
import { Project } from "./project.js";

/** `holdshort checks plan`: a project's checks, and the digests of their inputs. */
export async function planChecks(target = ".", options: PlanOptions = {}): Promise<Report> {
  requirePath("target", target);
  requirePlanOptions(options);
  try {
    const facts = await observe(target, options.config);
    return report(ask(({ checks }) => checks.plan(facts, options.format ?? "json")));
  } catch (error) {
    return evaluatorUnavailable(error);
  }
}

async function observe(target: string, config: string | undefined): Promise<PlanFacts> {
  const facts = unobserved(config);
  const project = await Project.open(target);
  if (typeof project === "string") {
    const given: Entry = { path: target, node: { tag: "failed", val: project } };
    return { ...facts, targetFailure: project, workingDirectories: [given] };
  }
  const wanted = ask(({ checks }) => checks.locatePolicy(config));
  if (!wanted) return facts;
  facts.policy = await project.read(wanted);
  const survey = ask(({ checks }) => checks.surveyPolicy(config, facts.policy));
  if (!survey) return facts;
  facts.workingDirectories = await Promise.all(survey.workingDirectories.map((path) => project.look(path)));
  facts.snapshot = await snapshot(project, survey.scope);
  facts.policyAgain = await project.read(wanted);
  return facts;
}

async function snapshot(project: Project, scope: Scope): Promise<Snapshot> {
  const first = await pass(project, scope);
  if (first.failed) return { entries: first.entries, changed: [] };
  const second = await pass(project, scope);
  if (second.failed) return { entries: second.entries, changed: [] };
  return { entries: first.entries, changed: differences(first.entries, second.entries) };
}

async function pass(project: Project, scope: Scope): Promise<Walk> {
  const walker = walk(scope, await Promise.all(scope.roots.map((path) => project.look(path))));
  let step = walker.next();
  while (!step.done) step = walker.next(await project.list(step.value.path, step.value.most));
  const found = step.value;
  if (found.failed) return found;
  await project.hash(found.files);
  return { ...found, failed: found.files.some(({ node }) => node.tag === "failed") };
}

function differences(first: Entry[], second: Entry[]): string[] {
  // A walk goes on past a name that is not UTF-8 only if it is excluded.
  const isInput = ({ node }: Entry) => node.tag !== "skipped" && node.tag !== "foreign-name";
  const compared = (entries: Entry[]) => new Map(entries.filter(isInput).map(({ path, node }) => [path, node]));
  const [before, after] = [compared(first), compared(second)];
  const paths = new Set([...before.keys(), ...after.keys()]);
  return [...paths].filter((path) => !isDeepStrictEqual(before.get(path), after.get(path)));
}
