// An agent on the official SDKs with two MCP servers: "desk" over stdio, and "shelf" over HTTP.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import OpenAI from 'openai';

const [cli, ...server] = process.argv.slice(2);
const transports = {
  desk: new StdioClientTransport({ command: process.execPath, args: [cli, 'mcp', 'desk', '--', ...server] }),
  shelf: new StreamableHTTPClientTransport(new URL(`${process.env.REPRISE_URL}/mcp/shelf`)),
};
const clients = {};
const tools = [];
for (const [name, transport] of Object.entries(transports)) {
  clients[name] = new Client({ name: 'agent', version: '1' });
  await clients[name].connect(transport);
  for (const tool of (await clients[name].listTools()).tools)
    tools.push({ type: 'function', function: { name: `${name}_${tool.name}`, parameters: tool.inputSchema } });
}

const messages = [{ role: 'user', content: `File ${process.cwd()}/todo.txt` }];
try {
  for (;;) {
    const { message } = (await new OpenAI().chat.completions.create({ model: 'gpt-4o', messages, tools })).choices[0];
    messages.push(message);
    if (!message.tool_calls) break;
    for (const { id, function: call } of message.tool_calls) {
      const [owner, name] = call.name.split('_');
      const { content } = await clients[owner].callTool({ name, arguments: JSON.parse(call.arguments) });
      messages.push({ role: 'tool', tool_call_id: id, content: content[0].text });
    }
  }
  console.log(messages.at(-1).content);
} finally {
  for (const client of Object.values(clients)) await client.close();
}
