// The least that a live MCP server can be, on the official SDK. Given a port, it serves one session over HTTP.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { z } from 'zod';

const server = new McpServer({ name: 'echo', version: '1' });
const inputSchema = { key: z.string(), text: z.string(), times: z.number() };
for (const name of ['echo', 'write_note'])
  server.registerTool(name, { inputSchema }, ({ text, times }) => ({
    content: [{ type: 'text', text: text.repeat(times) }],
  }));

const port = Number(process.argv[2]);
if (port) {
  const { createServer } = await import('node:http');
  const { StreamableHTTPServerTransport } = await import('@modelcontextprotocol/sdk/server/streamableHttp.js');
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => 'one', enableJsonResponse: true });
  await server.connect(transport);
  // An idle connection that is closed under a new request would fail it.
  createServer({ keepAliveTimeout: 120_000 }, (request, response) => transport.handleRequest(request, response)).listen(
    port,
    '127.0.0.1',
    2048,
  );
} else {
  const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js');
  await server.connect(new StdioServerTransport());
}
