"""Sample documents."""

import json

ACTION = {"executable": "/usr/bin/git", "cwd": "/", "args": ["status"], "env": {"KEY": "secret"}}
REQUEST = json.dumps({"schemaVersion": 1, "action": ACTION})
POLICY = json.dumps(
    {
        "schemaVersion": 2,
        "defaultDecision": "deny",
        "rules": [{"action": ACTION, "decision": "allow"}],
    }
)
CONFIG = ".agentic/checks.json"


def catalog(*policies, folder="{dir}"):
    actions = [
        {"id": f"a{index}", "policyPath": f"{folder}/{name}", "requestPath": f"{folder}/r.json"}
        for index, name in enumerate(policies)
    ]
    return json.dumps({"schemaVersion": 1, "actions": actions})


def project(version, files=None, cwd=".", **fields):
    check = {"id": "unit", "argv": ["true"], "cwd": cwd, "required": True}
    policy = {
        "format_version": version,
        "kind": "check-policy",
        "inputs": ["src"],
        "checks": [{**check, "timeout_ms": 1000, "max_output_bytes": 1000}],
        "required_controls": [],
        "max_age_ms": 1000,
        **fields,
    }
    return {CONFIG: json.dumps(policy), "src/a.js": "a\n", **(files or {})}
