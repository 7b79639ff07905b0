/** Whose path rules apply. Any platform's rules can be applied anywhere. */
export type Platform = "linux" | "macos" | "windows";

/** The entry that would launch an action. */
export type Route = "direct" | "terminal" | CatalogRoute;

/** The routes that can serve a catalog. */
export type CatalogRoute = "mcp-stdio" | "mcp-review";

export type Decision = "deny" | "ask" | "allow";

/** A file's exact bytes, or text that stands for its UTF-8. */
export type Document = string | Uint8Array;

/** Exactly what the command prints, and its exit status. An action check gives 0 for a `deny` too. */
export interface Report {
  stdout: string;
  stderr: string;
  status: number;
}

export interface PlanOptions {
  /** The check policy, relative to the project. The default is `.agentic/checks.json`. */
  config?: string;
  /** JSON for programs, which is the default, or a summary for people. */
  format?: "json" | "text";
}

/** What is at a path of a project that is held in memory. A bare document is a plain file. */
export type TreeEntry = Document | { executable: Document } | { link: string } | { directory: true };

/** What command rules say about a shell string, from least to most grave. */
export type CommandDecision = "allow" | "defer" | "ask" | "deny";

export interface CommandVerdict {
  /** The gravest decision of any part. */
  decision: CommandDecision;
  /** One line that names the deciding part, and is safe to show. */
  reason: string;
  /** What `holdshort decide --format json` prints: every part, with its span and reason. */
  json: string;
  /** What the user should be told about the rules files, or nothing. */
  notes: string;
  /** With the option `sandbox`, where it would run. An `allow` for the sandbox holds nowhere else. */
  place: Place | null;
}

export type Place = "sandbox" | "outside";

/** An item of a list in command rules. */
export interface RulesEntry {
  key: "presets" | "allow" | "paths.read" | "paths.write";
  value: string;
}

/** A shell string of a batch, alone or with the directory where it would start. */
export type Command = string | { command: string; cwd?: string };

/** With neither `rules` nor `rulesFile`, the rules are the user's joined with the project's. */
export interface RulesOptions {
  /** These rules alone. */
  rules?: Document;
  /** The rules in this file alone. */
  rulesFile?: string;
  /** The default is the top of the working tree that holds the working directory. */
  project?: string;
  /** Judge as `decide --sandbox` does: as if the string would run in Holdshort's sandbox where it can. */
  sandbox?: boolean;
}

export interface CommandOptions extends RulesOptions {
  /** Where a string would start. The default is the working directory. */
  cwd?: string;
}

/** A machine that is held in memory. What it leaves out does not exist. */
export interface Machine {
  platform: Platform;
  /** The working directory, as an absolute path. It need not be among `files`. */
  directory: string;
  /** Variables such as `HOME`. */
  env?: Readonly<Record<string, string>>;
  /** By absolute path. The folders above an entry are implied. */
  files?: Readonly<Record<string, TreeEntry>>;
}
