"""Checking signed evidence against a plan."""

import time

from ._engine import NO_ANSWER, Engine, document, evaluator_unavailable, record, report
from ._types import Document, Format, Report, bytes_of, require_one_of


def check_attestation(
    attestation: Document, signers: Document, plan: Document, *, format: Format = "json"
) -> Report:
    """What `holdshort status --attestation` would print. The status is 0 only for `passed`.

    `signers` is an OpenSSH `allowed_signers` file, and `plan` is the JSON of a fresh plan of the
    project.
    """
    require_one_of("format", format, Format)
    given = {"attestation": attestation, "signers": signers, "plan": plan}
    held = {name: document(bytes_of(name, content)) for name, content in given.items()}
    facts = record(**held, now_ms=time.time_ns() // 1_000_000)
    try:
        return report(Engine().call("attestations", "check", facts, format))
    except NO_ANSWER as error:
        return evaluator_unavailable(error)
