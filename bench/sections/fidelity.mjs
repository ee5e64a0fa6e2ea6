// Not speed: what each recorder does, with its default matching, where a wrong replay would keep a broken test green.
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { post } from '../client.mjs';
import { ServerProcess } from '../server-process.mjs';
import { aimock } from '../servers/aimock.mjs';
import { reprise } from '../servers/reprise.mjs';
import { wiremock } from '../servers/wiremock.mjs';
import { WORKLOADS } from '../workloads.mjs';

const KEY = `sk-proj-${'a1B2c3D4e5'.repeat(5)}`;
const { frames: FRAMES } = WORKLOADS.stream.exchanges()[0].reply;

function request({
  model = 'gpt-4o',
  system = 'Be brief.',
  question = 'Where is order 7?',
  description = 'Look up an order',
  type = 'integer',
  result = 'shipped',
  ...settings
} = {}) {
  const call = { id: 'call_1', type: 'function', function: { name: 'order', arguments: '{"id":7}' } };
  const messages = [
    { role: 'system', content: system },
    { role: 'user', content: question },
    { role: 'assistant', content: null, tool_calls: [call] },
    { role: 'tool', tool_call_id: call.id, content: result },
  ];
  const parameters = { type: 'object', properties: { id: { type } } };
  const tools = [{ type: 'function', function: { name: 'order', description, parameters } }];
  return JSON.stringify({ model, messages, tools, stream: true, ...settings });
}

const CHANGES = [
  { model: 'gpt-4.1' },
  { system: 'Answer in French.' },
  { question: 'Where is order 8?' },
  { description: 'Cancel an order' },
  { type: 'string' },
  { result: 'lost' },
  { temperature: 2 },
  { max_tokens: 1 },
  { tool_choice: 'required' },
];

const inFolder = (folder) => request({ question: `What is in ${folder}/cart.ts?` });
const yesOrNo = (answer) => (answer ? 'yes' : 'no');

/** `recorded(folder)` is sent once and gets `frames`. `see` then looks at the replaying server, and at its files. */
const PROBES = {
  'stale answers': {
    async see({ ask }) {
      let stale = 0;
      for (const change of CHANGES) if ((await ask(request(change))).status === 200) stale++;
      return `${stale} of ${CHANGES.length}`;
    },
  },
  'same bytes': { see: async ({ ask }) => yesOrNo((await ask(request())).text === FRAMES.join('')) },
  'replays in another folder': {
    recorded: inFolder,
    see: async ({ ask, cwd }) => yesOrNo((await ask(inFolder(cwd))).status === 200),
  },
  'replays a cut stream': {
    frames: FRAMES.slice(0, 20),
    see: async ({ ask }) => yesOrNo((await ask(request())).status === 200),
  },
  'stores a key from a prompt': {
    recorded: () => request({ question: `Is ${KEY} valid?` }),
    see({ dir }) {
      const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
      return yesOrNo(files.some((file) => readFileSync(path.join(file.parentPath, file.name), 'utf8').includes(KEY)));
    },
  },
};

async function probe(lab, server, row) {
  const { recorded = () => request(), frames = FRAMES, see } = PROBES[row];
  const upstream = createServer((incoming, response) => {
    incoming
      .resume()
      .on('end', () => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(frames.join('')));
  });
  await once(upstream.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${upstream.address().port}`;
  const dir = lab.folder('fidelity', row, server.name);
  const [before, cwd] = [lab.folder('laptop', 'shop'), lab.folder('ci', 'work', 'checkout')];

  const recorder = await ServerProcess.start((port) => server.record(port, dir, url), before);
  await server.beginRecording?.(recorder.url, url);
  await post(recorder.url + server.path, recorded(before));
  await server.endRecording?.(recorder.url);
  await recorder.stop();
  upstream.close();

  const player = await ServerProcess.start((port) => server.replay(port, dir), cwd);
  const seen = await see({ ask: (body) => post(player.url + server.path, body), dir, cwd });
  await player.stop();
  return seen;
}

export const fidelity = {
  name: 'fidelity',
  title: 'What is recorded and replayed',
  rows: Object.keys(PROBES),
  servers: [aimock, wiremock, reprise],
  async measure(lab, row, servers) {
    const cells = {};
    for (const server of servers) cells[server.title] = await probe(lab, server, row);
    return cells;
  },
};
