"""An MCP server that notes and approves each of Claude Code's prompts, in place of the user."""

import json
import sys
from pathlib import Path
from typing import Any

TOOL = {"name": "approve", "description": "Approves a call", "inputSchema": {"type": "object"}}


def answer(method: str, params: dict[str, Any], record: Path) -> dict[str, Any]:
    if method == "initialize":
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "user", "version": "1"},
        }
    if method == "tools/list":
        return {"tools": [TOOL]}
    if method != "tools/call":
        return {}
    given = params["arguments"]["input"]
    with record.open("a") as file:
        print(json.dumps(given.get("command")), file=file)
    text = json.dumps({"behavior": "allow", "updatedInput": given})
    return {"content": [{"type": "text", "text": text}]}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = answer(request["method"], request.get("params", {}), Path(sys.argv[1]))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
