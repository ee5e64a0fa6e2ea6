import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { WebSocket, WebSocketServer } from 'ws';
import { HEADERS } from '../client.mjs';
import { whole } from '../compare.mjs';
import { ServerProcess } from '../server-process.mjs';
import { reprise } from '../servers/reprise.mjs';
import { BenchError } from '../setup.mjs';

/** In each turn the client sends `appends` pieces of audio and asks, and the server answers in `deltas` events. */
const ROWS = {
  'Responses, 100 turns': { api: 'responses', turns: 100, deltas: 20 },
  'Responses, 1,000 turns': { api: 'responses', turns: 1000, deltas: 20 },
  'Responses, 50,000 events': { api: 'responses', turns: 1, deltas: 50_000 },
  'Realtime, 1,000 turns': { api: 'realtime', turns: 1000, deltas: 20 },
  'Realtime, 3 MB of audio': { api: 'realtime', turns: 5, appends: 50, deltas: 50 },
  'Realtime, 30 MB of audio': { api: 'realtime', turns: 50, appends: 50, deltas: 50 },
};

/** A tenth of a second of noise, the same for the same seed. */
const audio = (seed) => createHash('shake128', { outputLength: 4800 }).update(seed).digest('base64');
const deltaOf = ({ appends }, turn, index) => (appends ? audio(`out ${turn} ${index}`) : `word ${turn}.${index} `);
const sender = (socket) => (event) => socket.send(JSON.stringify(event));

async function startUpstream(plan) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  server.on('connection', (socket) => {
    const send = sender(socket);
    let turn = 0;
    if (plan.api === 'realtime') send({ type: 'session.created', session: { id: 'sess_1' } });
    socket.on('message', (data) => {
      if (JSON.parse(data).type !== 'response.create') return;
      const response = { id: `resp_${++turn}`, output: [] };
      const type = plan.appends ? 'response.output_audio.delta' : 'response.output_text.delta';
      send({ type: 'response.created', response });
      for (let index = 0; index < plan.deltas; index++)
        send({ type, item_id: `item_${turn}`, output_index: 0, content_index: 0, delta: deltaOf(plan, turn, index) });
      send({ type: plan.api === 'realtime' ? 'response.done' : 'response.completed', response });
    });
  });
  await once(server, 'listening');
  return server;
}

/** Holds the whole conversation and checks each delta. Gives the ms that it took. */
async function converse(base, plan) {
  const start = performance.now();
  const socket = new WebSocket(`${base}/v1/${plan.api}`, { headers: { authorization: HEADERS.authorization } });
  const send = sender(socket);
  let [turn, heard] = [0, 0];
  const ask = () => {
    [turn, heard] = [turn + 1, 0];
    for (let index = 0; index < (plan.appends ?? 0); index++)
      send({ type: 'input_audio_buffer.append', audio: audio(`in ${turn} ${index}`) });
    const item = { type: 'message', role: 'user', content: [{ type: 'input_text', text: `Question ${turn}` }] };
    const previous = turn > 1 ? `resp_${turn - 1}` : undefined;
    if (plan.api === 'realtime') send({ type: 'conversation.item.create', item });
    const fields = plan.api === 'responses' && { model: 'gpt-5', input: [item], previous_response_id: previous };
    send({ type: 'response.create', ...fields });
  };
  await new Promise((resolve, reject) => {
    socket.on('open', ask).on('error', reject);
    socket.on('close', (_, why) => reject(new BenchError(`The socket was closed in turn ${turn}: ${why}`)));
    socket.on('message', (data) => {
      const { type, delta } = JSON.parse(data);
      const isOver = /^response\.(done|completed)$/.test(type);
      if (isOver ? heard !== plan.deltas : delta && delta !== deltaOf(plan, turn, heard++))
        reject(new BenchError(`A wrong event in turn ${turn}.`));
      if (isOver) (turn < plan.turns ? ask : resolve)();
    });
  });
  const ms = performance.now() - start;
  socket.close();
  return ms;
}

export const websocket = {
  name: 'websocket',
  title: 'A whole WebSocket conversation: ms on the clock',
  rows: Object.keys(ROWS),
  servers: [reprise],
  async measure(lab, row) {
    const [plan, cwd] = [ROWS[row], lab.folder('websocket', row)];
    const upstream = await startUpstream(plan);
    const url = `http://127.0.0.1:${upstream.address().port}`;
    const direct = await converse(url, plan);
    const recorder = await ServerProcess.start((port) => reprise.record(port, 'cassettes', url), cwd);
    const recorded = await converse(`${recorder.url}/openai`, plan);
    await recorder.stop();
    upstream.close();
    const player = await ServerProcess.start((port) => reprise.replay(port, 'cassettes'), cwd);
    const [cold, warm] = [await converse(`${player.url}/openai`, plan), await converse(`${player.url}/openai`, plan)];
    await player.stop();
    return {
      'No proxy': whole(direct),
      Recorded: whole(recorded),
      'Replayed, cold': whole(cold),
      'Replayed again': whole(warm),
    };
  },
};
