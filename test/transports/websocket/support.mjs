// Loopback servers for the socket APIs, and a plain client.

import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { sendJson } from '../../support/chat.mjs';
import { pieces } from '../../support/providers.mjs';
import { sandbox } from '../../support/sandbox.mjs';

/** `serve(socket, request)` gets each upstream socket, which has `say(json)` and `hear(listener)`. */
export async function socketBox(serve, options) {
  const box = await sandbox((_, response) => sendJson(response, { status: 'completed', output: [] }));
  const server = new WebSocketServer({ server: box.upstream.server, ...options });
  Object.assign(box, { talk: serve, sockets: [], heard: [] });
  server.on('connection', (socket, request) => {
    box.sockets.push(request);
    socket.say = (json) => socket.send(JSON.stringify(json));
    socket.hear = (listener) =>
      socket.on('message', (data) => {
        box.heard.push(JSON.parse(data));
        listener(box.heard.at(-1));
      });
    box.talk(socket, request);
  });
  onTestFinished(() => {
    for (const socket of server.clients) socket.terminate();
  });
  return box;
}

let made = 0;
export function respond(socket, text, last = 'response.completed') {
  const id = `resp_${String(++made).padStart(8, '0')}`;
  const item = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] };
  socket.say({ type: 'response.created', response: { id, status: 'in_progress', output: [] } });
  for (const delta of pieces(text, 5)) socket.say({ type: 'response.output_text.delta', output_index: 0, delta });
  socket.say({ type: last, response: { id, status: 'completed', output: [item] } });
}

export const responses = (socket) => socket.hear(({ input }) => respond(socket, `re: ${input}`));

/** Answers with all that was said on the socket, as a real session remembers it. */
export const realtime =
  (prefix = 're') =>
  (socket) => {
    const said = [];
    socket.say({ type: 'session.created', session: { id: `sess_${++made}000000` } });
    socket.hear(({ type, item, session, event_id }) => {
      if (type === 'session.update') socket.say({ type: 'session.updated', session });
      if (type === 'conversation.item.create') said.push(item.content[0].text);
      if (type === 'response.create') respond(socket, `${prefix}: ${said}`, 'response.done');
      if (type === 'response.cancel')
        socket.say({
          type: 'error',
          error: { type: 'invalid_request_error', code: 'response_cancel_not_active', event_id },
        });
    });
  };

export const userItem = (text) => ({
  type: 'conversation.item.create',
  item: { type: 'message', role: 'user', content: [{ type: 'input_text', text }] },
});

export async function dial(proxy, path, protocols) {
  const socket = new WebSocket(proxy.url + path, protocols);
  const frames = [];
  let read = 0;
  let wake = () => {};
  socket.on('message', (data, isBinary) => wake(frames.push(isBinary ? data : String(data))));
  const closed = new Promise((resolve) => socket.on('close', (code, reason) => resolve([code, String(reason)])));
  await once(socket, 'open');
  const say = (json) => socket.send(JSON.stringify(json));
  async function until(pattern) {
    for (;;) {
      while (read < frames.length) if (pattern.test(frames[read++])) return JSON.parse(frames[read - 1]);
      await new Promise((resolve) => {
        wake = resolve;
      });
    }
  }
  /** One turn: its text, or the error's message. */
  async function turn(text, fields) {
    if (path.includes('realtime')) say(userItem(text));
    say({ type: 'response.create', ...(!path.includes('realtime') && { model: 'm', input: text }), ...fields });
    const { response, error } = await until(/"type":"(?:error|response\.(?:done|completed))"/);
    client.lastId = response?.id;
    return error?.message ?? response.output[0].content[0].text;
  }
  const client = { socket, frames, closed, say, until, turn };
  return client;
}
