"""Holdshort says exactly what may run and on which bytes. Nothing here launches anything but git.

`CommandRules`, `decide_command`, `decide_commands`, `check_route`, `check_catalog` and
`plan_checks` read files, as the commands do. The other functions read no file and probe nothing.
"""

from ._actions import Undecided, decide, evaluate_catalog, evaluate_route
from ._attestation import check_attestation
from ._authoring import Diagnostic, Position, Span, explain, validate
from ._captures import identify, replay
from ._check import check_catalog, check_route
from ._commands import (
    CommandDecision,
    CommandRules,
    CommandVerdict,
    Place,
    decide_command,
    decide_commands,
)
from ._held import Directory, Executable, Link, TreeEntry
from ._plan import evaluate_plan, plan_checks
from ._types import CatalogRoute, Decision, Document, Identity, Platform, Report, Route

__all__ = [
    "CatalogRoute",
    "CommandDecision",
    "CommandRules",
    "CommandVerdict",
    "Decision",
    "Diagnostic",
    "Directory",
    "Document",
    "Executable",
    "Identity",
    "Link",
    "Place",
    "Platform",
    "Position",
    "Report",
    "Route",
    "Span",
    "TreeEntry",
    "Undecided",
    "check_attestation",
    "check_catalog",
    "check_route",
    "decide",
    "decide_command",
    "decide_commands",
    "evaluate_catalog",
    "evaluate_plan",
    "evaluate_route",
    "explain",
    "identify",
    "plan_checks",
    "replay",
    "validate",
]
