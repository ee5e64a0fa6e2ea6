// MCP clients with no SDK, which show every message, and the notes server behind each transport.
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { sandbox } from '../../support/sandbox.mjs';
import { NOTES_SERVER, notes } from './notes-server.mjs';

function client(write, idOf = (number) => number) {
  const waiting = new Map();
  let count = 0;
  const self = {
    heard: [],
    action: 'accept',
    send: (message) => write({ jsonrpc: '2.0', ...message }),
    request(method, params) {
      const id = idOf(count++);
      const answered = new Promise((resolve, reject) => {
        waiting.set(id, resolve);
        Promise.resolve(self.send({ id, method, params })).catch(reject);
      });
      return Object.assign(answered, { id });
    },
    /** The text of the result, or the error's message after `!`. */
    async call(name, args, _meta) {
      const { result, error } = await self.request('tools/call', { name, arguments: args, _meta });
      return error ? `! ${error.message}` : result.content[0].text;
    },
    async hello({ lists = true, name = 'tester' } = {}) {
      await self.request('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name } });
      await self.send({ method: 'notifications/initialized' });
      if (lists) await self.request('tools/list');
      return self;
    },
    hear(message) {
      self.heard.push(message);
      if (!message.method) waiting.get(message.id)?.(message);
      else if (message.id !== undefined)
        // If the proxy has gone, the call that waits for this fails too.
        self.send({ id: message.id, result: { action: self.action } })?.catch?.(() => {});
    },
  };
  return self;
}

export function httpClient(url, { idOf, headers } = {}) {
  let session;
  const self = client(async (message) => {
    const own = { 'content-type': 'application/json', ...(session && { 'mcp-session-id': session }), ...headers };
    const reply = await fetch(url, { method: 'POST', headers: own, body: JSON.stringify(message) });
    session ??= reply.headers.get('mcp-session-id');
    self.last = reply;
    if (reply.status === 202) return;
    if (!reply.headers.get('content-type')?.includes('event-stream'))
      return self.hear({ id: message.id, ...(await reply.json()) });
    let rest = '';
    for await (const text of reply.body.pipeThrough(new TextDecoderStream())) {
      const lines = (rest + text).split('\n');
      rest = lines.pop();
      for (const line of lines) if (/^data: ./.test(line)) self.hear(JSON.parse(line.slice(6)));
    }
  }, idOf);
  return self;
}

export function stdioClient({ child, done }, idOf) {
  const self = client((message) => child.stdin.write(`${JSON.stringify(message)}\n`), idOf);
  createInterface({ input: child.stdout }).on('line', (line) => self.hear(JSON.parse(line)));
  return Object.assign(self, { child, done, close: () => child.stdin.end() && done });
}

/** The notes server over Streamable HTTP. Each session has its own notes, unless they are to share `state`. */
export function notesOverHttp(state) {
  const sessions = new Map();
  return (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const id = request.headers['mcp-session-id'] ?? randomUUID();
    if (!sessions.has(id)) {
      const streams = new Map();
      const send = (message, { id }) =>
        streams
          .get(id)
          [message.method ? 'write' : 'end'](`data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`);
      sessions.set(id, { streams, handle: notes(send, state) });
    }
    const message = request.json;
    if (!message.method || message.id === undefined) response.writeHead(202).end();
    else
      sessions
        .get(id)
        .streams.set(
          message.id,
          response.writeHead(200, { 'content-type': 'text/event-stream', 'mcp-session-id': id }),
        );
    sessions.get(id).handle(message);
  };
}

export async function notesBox(state) {
  const box = await sandbox(notesOverHttp(state));
  const log = path.join(box.cwd, 'server.log');
  const lines = () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []);
  return Object.assign(box, {
    command: [process.execPath, NOTES_SERVER, log],
    /** What the stdio server was asked, and the processes that it ran as. */
    asked: () => lines().filter((line) => !line.startsWith('pid ')),
    pids: () => lines().flatMap((line) => (line.startsWith('pid ') ? Number(line.slice(4)) : [])),
    stdio: (flags, { quirks = [], env, idOf, cwd = box.cwd } = {}) =>
      stdioClient(box.start(['mcp', 'notes', ...flags, '--', ...box.command, ...quirks], { env, cwd }), idOf),
    /** Starts a take, and gives it with a client that has shaken hands. */
    async http(mode, { hello, client, ...options } = {}) {
      const proxy = await box.open(mode, { upstream: { notes: `${box.upstream.url}/mcp` }, ...options });
      return Object.assign(await httpClient(proxy.mcpUrl('notes'), client).hello(hello), { proxy });
    },
  });
}
