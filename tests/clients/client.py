"""client.py MODE COMMAND...: calls every tool with the official client, and prints what it saw."""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters


async def main(mode, command, *args):
    async with Client(StdioServerParameters(command=command, args=list(args)), mode=mode) as client:
        results = {}
        for tool in (await client.list_tools()).tools:
            result = await client.call_tool(tool.name, {})
            results[tool.name] = result.model_dump(mode="json", by_alias=True)
        print(json.dumps({"version": client.protocol_version, "results": results}))


asyncio.run(main(*sys.argv[1:]))
