// client.js MODE COMMAND...: calls every tool, with any arguments in $ARGUMENTS, using the official TypeScript client, and prints what it saw.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [name, command, ...args] = process.argv.slice(2);
const mode = ["legacy", "auto"].includes(name) ? name : { pin: name };
const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
await client.connect(new StdioClientTransport({ command, args, env: process.env }));

const given = JSON.parse(process.env.ARGUMENTS ?? "{}");
const results = {};
for (const tool of (await client.listTools()).tools) {
  results[tool.name] = await client.callTool({ name: tool.name, arguments: given[tool.name] ?? {} });
}
console.log(JSON.stringify({ version: client.getNegotiatedProtocolVersion(), results }));
await client.close();
