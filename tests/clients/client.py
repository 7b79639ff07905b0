"""client.py MODE COMMAND...: calls every tool with the official client, and prints what it saw.

$ARGUMENTS may hold each tool's arguments.
"""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters


async def main(mode, command, *args):
    given = json.loads(os.environ.get("ARGUMENTS", "{}"))
    server = StdioServerParameters(command=command, args=list(args), env=dict(os.environ))
    async with Client(server, mode=mode) as client:
        results = {}
        for tool in (await client.list_tools()).tools:
            result = await client.call_tool(tool.name, given.get(tool.name, {}))
            results[tool.name] = result.model_dump(mode="json", by_alias=True)
        print(json.dumps({"version": client.protocol_version, "results": results}))


asyncio.run(main(*sys.argv[1:]))
