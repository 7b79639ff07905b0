// A plan of a project that is held in memory.

import { bounded, bytesOf, requirePath, requirePlanOptions } from "./arguments.js";
import type { PlanFacts, Survey, WantedFile } from "./generated/interfaces/holdshort-evaluator-checks.js";
import type { Source } from "./generated/interfaces/holdshort-evaluator-sources.js";
import type { Entry, Node } from "./generated/interfaces/holdshort-evaluator-tree.js";
import type { Document } from "./generated/interfaces/holdshort-evaluator-types.js";
import { ask, evaluatorUnavailable, report } from "./engine.js";
import type { PlanOptions, Report, TreeEntry } from "./types.js";
import { listedFiles, parents, unobserved, walk, type Walk } from "./walk.js";

/**
 * What `holdshort checks plan` would print for a folder that holds exactly `tree`, the policy
 * included. Its keys are paths with `/` between the parts, and the folders above them are implied.
 * For scope `git`, all of it counts as tracked.
 */
export function evaluatePlan(tree: Readonly<Record<string, TreeEntry>>, options: PlanOptions = {}): Report {
  requirePlanOptions(options);
  const project = new HeldProject(tree);
  try {
    const facts = observe(project, options.config);
    return report(ask(({ checks }) => checks.plan(facts, project.source(), options.format ?? "json")));
  } catch (error) {
    return evaluatorUnavailable(error);
  }
}

function observe(project: HeldProject, config: string | undefined): PlanFacts {
  const facts = unobserved(config);
  const wanted = ask(({ checks }) => checks.locatePolicy(config));
  if (!wanted) return facts;
  facts.policy = facts.policyAgain = project.read(wanted);
  const survey = ask(({ checks }) => checks.surveyPolicy(config, facts.policy));
  const [directories, found] = survey ? walked(project, survey) : listed(project, facts);
  facts.workingDirectories = directories.map((path) => project.look(path));
  if (!found.failed) for (const file of found.files) project.fill(file);
  facts.snapshot.entries = found.entries;
  return facts;
}

function walked(project: HeldProject, { scope, workingDirectories }: Survey): [string[], Walk] {
  const walker = walk(scope, scope.roots.map((path) => project.look(path)));
  let step = walker.next();
  while (!step.done) step = walker.next(project.list(step.value.path, step.value.most));
  return [workingDirectories, step.value];
}

function listed(project: HeldProject, { config, policy }: PlanFacts): [string[], Walk] {
  const wanted = ask(({ sources }) => sources.survey(config, policy, project.source()));
  if (wanted?.tag !== "look") return [[], { entries: [], files: [], failed: true }];
  return [wanted.val.workingDirectories, listedFiles(wanted.val, wanted.val.paths.map((path) => project.look(path)))];
}

class HeldProject {
  readonly #nodes = new Map<string, Node>([[".", { tag: "directory" }]]);
  readonly #children = new Map<string, string[]>();

  constructor(tree: Readonly<Record<string, TreeEntry>>) {
    for (const [path, entry] of Object.entries(tree)) {
      requirePath("each key of the tree", path);
      if (path.split("/").some((name) => ["", ".", ".."].includes(name))) {
        throw new TypeError(`${JSON.stringify(path)} must be written as in "src/main.js"`);
      }
      for (const parent of parents(path)) this.#add(parent, { tag: "directory" });
      this.#add(path, nodeOf(path, entry));
    }
  }

  #add(path: string, node: Node): void {
    const known = this.#nodes.get(path);
    if (known?.tag === "directory" && node.tag === "directory") return;
    if (known) throw new TypeError(`${JSON.stringify(path)} has entries below it, and is no directory`);
    this.#nodes.set(path, node);
    const parent = parents(path).at(-1) ?? ".";
    const siblings = this.#children.get(parent) ?? [];
    siblings.push(path);
    this.#children.set(parent, siblings);
  }

  #find(path: string): Node {
    const linked = parents(path).some((parent) => this.#nodes.get(parent)?.tag === "link");
    return this.#nodes.get(path) ?? { tag: "failed", val: linked ? "link" : "not-found" };
  }

  /** Without a file's content, which only crosses into the evaluator if it is wanted. */
  look(path: string): Entry {
    const node = this.#find(path);
    if (node.tag !== "file") return { path, node };
    return { path, node: { tag: "file", val: { ...node.val, content: { tag: "unread" } } } };
  }

  source(): Source {
    const held = [...this.#nodes].filter(([, node]) => node.tag !== "directory");
    return { tag: "tracked", val: held.map(([path]) => path) };
  }

  fill(file: Entry): void {
    file.node = this.#find(file.path);
  }

  list(path: string, most: number): Entry[] {
    return (this.#children.get(path) ?? []).slice(0, most).map((child) => this.look(child));
  }

  read({ path, maxBytes }: WantedFile): Document {
    const node = this.#find(path);
    if (node.tag === "file" && node.val.content.tag === "bytes") return bounded(node.val.content.val, maxBytes);
    return node.tag === "failed" ? node : { tag: "failed", val: node.tag === "link" ? "link" : "directory" };
  }
}

function nodeOf(path: string, entry: TreeEntry): Node {
  const name = `the entry ${JSON.stringify(path)}`;
  const file = (val: Uint8Array, executable: boolean): Node => ({
    tag: "file",
    val: { size: BigInt(val.length), executable, content: { tag: "bytes", val } },
  });
  if (typeof entry !== "object" || entry === null) return file(bytesOf(name, entry), false);
  if ("directory" in entry) return { tag: "directory" };
  if ("link" in entry) return { tag: "link", val: bytesOf(name, entry.link) };
  return "executable" in entry ? file(bytesOf(name, entry.executable), true) : file(bytesOf(name, entry), false);
}
