// Two passes over a project's inputs: one for the digests, and one to see that they still hold.

import { isDeepStrictEqual } from "node:util";

import { requirePath, requirePlanOptions } from "../arguments.js";
import type { PlanFacts, Survey } from "../generated/interfaces/holdshort-evaluator-checks.js";
import type { GitAnswer } from "../generated/interfaces/holdshort-evaluator-sources.js";
import type { Entry } from "../generated/interfaces/holdshort-evaluator-tree.js";
import { ask, evaluatorUnavailable, report } from "../engine.js";
import type { PlanOptions, Report } from "../types.js";
import { listedFiles, unobserved, walk, type Walk } from "../walk.js";
import { Project } from "./project.js";

interface Pass extends Walk {
  /** The checks' working directories. */
  directories: string[];
  answers: GitAnswer[];
}

/** `holdshort checks plan`: a project's checks, and the digests of their inputs. */
export async function planChecks(target = ".", options: PlanOptions = {}): Promise<Report> {
  requirePath("target", target);
  requirePlanOptions(options);
  try {
    const [facts, answers] = await observe(target, options.config);
    return report(ask(({ checks }) => checks.plan(facts, { tag: "git", val: answers }, options.format ?? "json")));
  } catch (error) {
    return evaluatorUnavailable(error);
  }
}

async function observe(target: string, config: string | undefined): Promise<[PlanFacts, GitAnswer[]]> {
  const facts = unobserved(config);
  const project = await Project.open(target);
  if (typeof project === "string") {
    const given: Entry = { path: target, node: { tag: "failed", val: project } };
    return [{ ...facts, targetFailure: project, workingDirectories: [given] }, []];
  }
  const wanted = ask(({ checks }) => checks.locatePolicy(config));
  if (!wanted) return [facts, []];
  facts.policy = await project.read(wanted);
  const survey = ask(({ checks }) => checks.surveyPolicy(config, facts.policy));
  const pass = async () => read(project, await (survey ? walked(project, survey) : listed(project, facts)));
  const first = await pass();
  const second = first.failed ? first : await pass();
  const { entries, directories, answers } = second.failed ? second : first;
  facts.snapshot = { entries, changed: second.failed ? [] : differences(first.entries, second.entries) };
  facts.workingDirectories = await Promise.all(directories.map((path) => project.look(path)));
  facts.policyAgain = await project.read(wanted);
  return [facts, answers];
}

async function walked(project: Project, { scope, workingDirectories }: Survey): Promise<Pass> {
  const walker = walk(scope, await Promise.all(scope.roots.map((path) => project.look(path))));
  let step = walker.next();
  while (!step.done) step = walker.next(await project.list(step.value.path, step.value.most));
  return { ...step.value, directories: workingDirectories, answers: [] };
}

async function listed(project: Project, { config, policy }: PlanFacts): Promise<Pass> {
  const answers: GitAnswer[] = [];
  for (;;) {
    const wanted = ask(({ sources }) => sources.survey(config, policy, { tag: "git", val: answers }));
    if (!wanted) return { entries: [], files: [], failed: true, directories: [], answers };
    if (wanted.tag === "look") {
      const found = listedFiles(wanted.val, await project.lookAtListed(wanted.val.paths));
      return { ...found, directories: wanted.val.workingDirectories, answers };
    }
    answers.push(...(await project.git(wanted.val)));
  }
}

async function read(project: Project, found: Pass): Promise<Pass> {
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
