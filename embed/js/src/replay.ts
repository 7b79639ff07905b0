// Judging a capture again, and which evaluator does it.

import { bounded, bytesOf } from "./arguments.js";
import { ask, evaluatorUnavailable, report } from "./engine.js";
import type { Document, Report } from "./types.js";

export interface Identity {
  /** The release, such as `0.2.0`. */
  version: string;
  /** A plan's `planner_digest`. */
  digest: string;
}

export function identify(): Identity {
  return ask((evaluator) => evaluator.about.identify());
}

/** What the captured command printed, or a diagnostic if the capture is damaged. */
export function replay(capture: Document): Report {
  const bytes = bytesOf("capture", capture);
  try {
    return report(ask(({ captures }) => captures.replay(bounded(bytes, captures.maxCaptureBytes()))));
  } catch (error) {
    return evaluatorUnavailable(error);
  }
}
