// A Streamable HTTP server with sessions and resumption, which passes the official conformance suite.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { localhostHostValidation } from '@modelcontextprotocol/node';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { conformanceServer } from './conformance-features.mjs';

function eventStore() {
  const events = [];
  return {
    storeEvent: async (stream, message) => String(events.push({ stream, message })),
    async replayEventsAfter(lastId, { send }) {
      const { stream } = events[lastId - 1];
      for (let index = Number(lastId); index < events.length; index++) {
        if (events[index].stream === stream) await send(String(index + 1), events[index].message);
      }
      return stream;
    },
  };
}

const sessions = new Map();

async function openSession() {
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    eventStore: eventStore(),
    retryInterval: 50,
    onsessioninitialized: (id) => sessions.set(id, transport),
    onsessionclosed: (id) => sessions.delete(id),
  });
  await conformanceServer().connect(transport);
  return transport;
}

const isLocal = localhostHostValidation();
const server = createServer(async (request, response) => {
  if (!isLocal(request, response)) return;
  const id = request.headers['mcp-session-id'];
  const transport = id ? sessions.get(id) : await openSession();
  if (transport) await transport.handleRequest(request, response);
  else response.writeHead(404).end();
});
server.listen(0, '127.0.0.1', () => console.error(`listening on http://127.0.0.1:${server.address().port}`));
