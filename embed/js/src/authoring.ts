// Help for a document's owner. Unlike a check's report, these results quote the documents.

import { answered } from "./answered.js";
import { bounded, bytesOf, PLATFORMS, requireBoolean, requireOneOf, requireText } from "./arguments.js";
import { ask, evaluatorUnavailable, report } from "./engine.js";
import type { Document, Platform, Report } from "./types.js";

export interface ExplainOptions {
  /** Print environment values instead of masking them. */
  showEnv?: boolean;
}

export interface ValidateOptions {
  /** The name of the schema that it must fit, such as `command-rules`. */
  kind?: string;
}

/** Both count from 1, and the column counts code points. */
export interface Position {
  line: number;
  column: number;
}

/** A stretch of a document, and the line where it starts, in three parts. */
export interface Span {
  start: Position;
  /** Just past the last character. */
  end: Position;
  before: string;
  marked: string;
  after: string;
}

export interface Diagnostic {
  message: string;
  /** How to mend it. */
  help: string;
  /** The way to the faulty value, such as `rules[0].decision`, or empty. */
  key: string;
  /** Absent when the fault is the whole document's. */
  span?: Span;
  /** The earlier of two things that clash. */
  earlier?: Span;
}

/** What `holdshort explain policy.json request.json` would print, without its look at the disk. */
export function explain(
  platform: Platform,
  policy: Document,
  request: Document,
  { showEnv = false }: ExplainOptions = {},
): Report {
  requireOneOf("platform", platform, PLATFORMS);
  requireBoolean("showEnv", showEnv);
  const [policyBytes, requestBytes] = [bytesOf("policy", policy), bytesOf("request", request)];
  const runtime = { platform, permissionRuntime: false, childLogging: false };
  try {
    return ask((evaluator) => {
      const limit = evaluator.actions.guard(runtime)?.maxBytes ?? 0;
      const files = {
        policy: { path: "policy.json", document: bounded(policyBytes, limit) },
        request: { path: "request.json", document: bounded(requestBytes, limit) },
      };
      return report(evaluator.authoring.explain({ runtime, files, showEnv }).output);
    });
  } catch (error) {
    return evaluatorUnavailable(error);
  }
}

/**
 * Every fault of any document that Holdshort reads, which it recognises by its content unless `kind`
 * is given. A valid one has none. The files that a catalog names are not checked.
 *
 * @throws {Undecided} if the evaluator gave no answer.
 */
export function validate(platform: Platform, document: Document, { kind }: ValidateOptions = {}): Diagnostic[] {
  requireOneOf("platform", platform, PLATFORMS);
  if (kind !== undefined) requireText("kind", kind);
  const bytes = bytesOf("document", document);
  const found = answered(({ authoring }) => {
    const file = { path: "document.json", document: bounded(bytes, authoring.maxDocumentBytes()) };
    if (kind !== undefined) return authoring.validateAs(platform, file, kind)?.diagnostics;
    return authoring.validate(platform, file, []).flatMap(({ diagnostics }) => diagnostics);
  });
  if (!found) throw new TypeError("kind must be the name of a document's schema");
  return found;
}
