import { once } from 'node:events';
import { connect } from 'node:net';
import { GoogleGenAI } from '@google/genai';
import OpenAI, { AzureOpenAI } from 'openai';
import { OpenAIRealtimeWS } from 'openai/realtime/ws';
import { ResponsesWS } from 'openai/resources/responses/ws';
import { expect, test } from 'vitest';
import { startUpstream } from '../../support/sandbox.mjs';
import { madeUp } from '../../support/secrets.mjs';
import { realtime, responses, socketBox, userItem } from './support.mjs';

const KEY = madeUp('socket key');
const next = (emitter, type) =>
  new Promise((resolve) => {
    emitter.once(type, (event) => resolve(event.response));
    emitter.once('error', (error) => resolve({ output: [{ content: [{ text: error.message }] }] }));
  });
const textOf = (response) => response.output[0].content[0].text;

async function overResponses(proxy, apiKey, texts) {
  const socket = new ResponsesWS(new OpenAI({ apiKey, baseURL: proxy.baseUrl('openai') }));
  const said = [];
  let response;
  for (const input of texts) {
    socket.send({ type: 'response.create', model: 'm', input, previous_response_id: response?.id });
    response = await next(socket, 'response.completed');
    said.push(textOf(response));
  }
  socket.close();
  return said;
}

async function overRealtime(proxy, apiKey, texts) {
  // The client insists on wss:, so it is given a plain connection.
  const options = { createConnection: ({ host, port }) => connect({ host, port }) };
  const client = new OpenAI({ apiKey, baseURL: proxy.baseUrl('openai') });
  const session = new OpenAIRealtimeWS({ model: 'gpt-realtime', options }, client);
  await once(session.socket, 'open');
  session.send({ type: 'session.update', event_id: crypto.randomUUID(), session: { instructions: 'Be brief.' } });
  const said = [];
  for (const text of texts) {
    session.send(userItem(text));
    session.send({ type: 'response.create', event_id: crypto.randomUUID() });
    said.push(textOf(await next(session, 'response.done')));
  }
  session.close();
  return said;
}

function geminiLive(socket) {
  const say = (json) => socket.send(Buffer.from(JSON.stringify(json)));
  socket.hear(({ setup, clientContent }) => {
    if (setup) return say({ setupComplete: {} });
    for (const text of ['re: ', clientContent.turns[0].parts[0].text])
      say({ serverContent: { modelTurn: { parts: [{ text }] } } });
    say({ serverContent: { turnComplete: true } });
  });
}

async function overLive(proxy, apiKey, texts) {
  const said = [];
  let end;
  const onmessage = ({ serverContent }) => {
    if (serverContent?.turnComplete) end();
    else if (serverContent) said.push(said.pop() + serverContent.modelTurn.parts[0].text);
  };
  const onclose = ({ reason }) => end(said.push(said.pop() + reason));
  const ai = new GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl: proxy.baseUrl('gemini') } });
  const session = await ai.live.connect({ model: 'gemini-live', callbacks: { onmessage, onclose } });
  for (const turns of texts) {
    said.push('');
    await new Promise((resolve) => {
      end = resolve;
      session.sendClientContent({ turns });
    });
  }
  session.close();
  return [...said];
}

test.for([
  ['OpenAI Responses', responses, overResponses, 're: two'],
  ['OpenAI Realtime', realtime(), overRealtime, 're: one,two'],
  ['Gemini Live', geminiLive, overLive, 're: two'],
])('%s records, replays with another key, and tells the SDK of a miss', async ([, server, talk, second]) => {
  const box = await socketBox(server);
  let proxy = await box.open('auto');
  expect(await talk(proxy, KEY, ['one', 'two'])).toEqual(['re: one', second]);
  expect((await proxy.stop()).ok).toBe(true);
  expect(box.sockets[0].url + box.sockets[0].headers.authorization).toContain(KEY);
  const files = box.files();
  expect(JSON.stringify(files)).not.toContain(KEY);
  expect(JSON.stringify(files)).toContain(second);

  proxy = await box.open('replay');
  expect(await talk(proxy, 'another-key-altogether', ['one', 'two'])).toEqual(['re: one', second]);
  expect((await proxy.stop()).ok).toBe(true);

  proxy = await box.open('replay');
  expect(await talk(proxy, KEY, ['one', 'three'])).toEqual(['re: one', expect.stringContaining('has no recording')]);
  expect((await proxy.stop()).counts.missed).toBe(1);
  expect(box.sockets).toHaveLength(1);

  proxy = await box.open('record');
  await talk(proxy, KEY, ['one', 'two']);
  await proxy.stop();
  expect(box.files()).toEqual(files);
});

test("AzureOpenAI's sockets go to Azure, though it takes OpenAI's base URL", async () => {
  const box = await socketBox(() => {});
  const openai = await startUpstream((_, response) => response.writeHead(500).end());
  const proxy = await box.open('passthrough', { upstream: { openai: openai.url } });
  const client = new AzureOpenAI({ apiKey: KEY, apiVersion: '1', baseURL: proxy.baseUrl('openai') });
  const options = { createConnection: ({ host, port }) => connect({ host, port }) };
  for (const open of [
    () => OpenAIRealtimeWS.azure(client, { deploymentName: 'rt', options }),
    () => OpenAIRealtimeWS.azure(client, { callID: 'call', options }),
    () => new ResponsesWS(client),
  ]) {
    const session = await open();
    await new Promise((resolve, reject) => session.on('error', reject).socket.on('open', resolve));
    session.close();
  }
  expect(box.sockets.map(({ url }) => url)).toEqual([
    '/openai/realtime?api-version=1&deployment=rt',
    '/openai/v1/realtime?call_id=call',
    '/openai/responses?api-version=1',
  ]);
  expect(openai.seen).toEqual([]);
});
