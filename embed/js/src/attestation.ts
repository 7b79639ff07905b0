// Checking signed evidence against a plan.

import { bytesOf, requirePlanOptions } from "./arguments.js";
import { ask, evaluatorUnavailable, report } from "./engine.js";
import type { Document, PlanOptions, Report } from "./types.js";

/**
 * What `holdshort status --attestation` would print. `signers` is an OpenSSH `allowed_signers` file,
 * and `plan` is the JSON of a fresh plan of the project. The status is 0 only for `passed`.
 */
export function checkAttestation(
  attestation: Document,
  signers: Document,
  plan: Document,
  { format = "json" }: Pick<PlanOptions, "format"> = {},
): Report {
  requirePlanOptions({ format });
  const held = (name: string, document: Document) => ({ tag: "bytes", val: bytesOf(name, document) }) as const;
  const facts = {
    attestation: held("attestation", attestation),
    signers: held("signers", signers),
    plan: held("plan", plan),
    nowMs: BigInt(Date.now()),
  };
  try {
    return report(ask(({ attestations }) => attestations.check(facts, format)));
  } catch (error) {
    return evaluatorUnavailable(error);
  }
}
