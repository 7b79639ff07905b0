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
