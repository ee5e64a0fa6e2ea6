import { once } from 'node:events';
import { connect } from 'node:http2';
import { Readable } from 'node:stream';
import { text as readText } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { HttpLink } from '../../../src/transports/mcp/http/http-link.ts';
import { sendJson } from '../../support/chat.mjs';
import { sandbox, startUpstream } from '../../support/sandbox.mjs';

const NOTICE = 'id: 1\ndata: {"jsonrpc":"2.0","method":"notifications/message"}\n\n';

test.for([
  ['a request', { method: 'tools/call', isRequest: true }],
  ['no request', { method: 'notifications/initialized', isRequest: false }],
])('a failure to handle an event on the stream of %s is told, and not taken for a break', async ([, message]) => {
  const server = await startUpstream((_, response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(NOTICE),
  );
  const upstream = {
    async call({ method }, signal) {
      const { status, headers, body } = await fetch(server.url, { method, signal });
      return { status, headers: Object.fromEntries(headers), body: Readable.fromWeb(body) };
    },
  };
  const onMessage = () => {
    throw new Error('The disk is full.');
  };
  const told = await new Promise((resolve) => {
    const endpoint = { upstream, route: 'notes', url: new URL(server.url), maxBodyBytes: 1000 };
    const link = new HttpLink(endpoint, { onMessage, onClose: resolve });
    onTestFinished(() => link.close());
    const state = { line: '{}', headers: {}, signal: () => undefined, isAnswered: () => false };
    link.send({ ...message, ...state, onOpen() {}, onMessage, onFailure: (error) => resolve(error.message) });
    server.server.on('request', () => server.seen.length > 2 && resolve('It was resumed.'));
  });
  expect(told).toBe('The disk is full.');
});

test.for([1, 2])('clients with no session may use one id at once, on %i HTTP/2 connections', async (count) => {
  const waiting = [];
  const box = await sandbox(({ json: { id, params } }, response) => {
    waiting.push(() => sendJson(response, { jsonrpc: '2.0', id, result: { said: params.name } }));
    if (waiting.length === 2) for (const answer of waiting) answer();
  });
  const proxy = await box.open('record', { upstream: { notes: box.upstream.url } });
  const sessions = Array.from({ length: count }, () => connect(proxy.url));
  onTestFinished(() => sessions.forEach((session) => void session.destroy()));
  const call = async (name, index) => {
    const headers = { ':method': 'POST', ':path': '/mcp/notes', 'content-type': 'application/json' };
    const stream = sessions[index % count].request(headers);
    stream.end(JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name } }));
    await once(stream, 'response');
    expect(JSON.parse(await readText(stream))).toEqual({ jsonrpc: '2.0', id: 1, result: { said: name } });
  };
  await Promise.all(['one', 'two'].map(call));
});
