// A small stateful MCP server with no SDK, so that it starts at once and can misbehave. As a program it speaks stdio.
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

export const NOTES_SERVER = fileURLToPath(import.meta.url);
const READ_ONLY = ['peek', 'echo', 'slow', 'whoami', 'started', 'roots', 'job', 'consult'];
const UNMARKED = ['poke', 'sum', 'total', 'confirm', 'crash', 'hang'];

/** Gives a function that handles one message. `send(message, request)` sends one, on behalf of that request. */
export function notes(send, state = {}, env = {}) {
  const asked = new Map();
  const polls = new Map();
  const queued = [];
  let roots = 'unknown';
  const tools = {
    started: () => [process.cwd(), ...process.argv.slice(3)].join(' '),
    roots: () => roots,
    peek: ({ key }) => state[key] ?? 'nothing',
    poke: ({ key, value }) => Object.assign(state, { [key]: value }) && 'done',
    total: () => Object.keys(state).length,
    echo: ({ text }) => text,
    sum: ({ a, b }) => a + b,
    whoami: () => `token ${env.NOTES_TOKEN}`,
    ...Object.fromEntries(
      ['search_replace', 'read_file', 'write_file', 'get_next_ticket', 'count_tickets'].map((name) => [
        name,
        () => name,
      ]),
    ),
    crash: () => process.exit(3),
    hang: () => new Promise(() => {}),
    /** Of two calls, the second ends first. */
    queue() {
      if (!queued.length) return new Promise((resolve) => queued.push(resolve));
      const [slow, quick] = (env.QUEUE ?? 'first second').split(' ');
      setImmediate(queued.pop(), slow);
      return quick;
    },
    async slow({ ms = 30 }, request) {
      const params = { progressToken: request.params._meta?.progressToken, progress: 1 };
      if (params.progressToken !== undefined) send({ method: 'notifications/progress', params }, request);
      await new Promise((resolve) => setTimeout(resolve, ms));
      return `slept ${ms}`;
    },
    impatient(_, request) {
      send({ id: 'soon', method: 'roots/list' }, request);
      send({ method: 'notifications/cancelled', params: { requestId: 'soon' } }, request);
      return 'gave up';
    },
    consult: (given, request) => tools.confirm(given, request),
    async confirm({ what }, request) {
      send({ id: asked.size, method: 'elicitation/create', params: { message: state.question ?? what } }, request);
      return `${what}: ${(await new Promise((resolve) => asked.set(asked.size, resolve))).action}`;
    },
  };
  const methods = {
    initialize: ({ params }) => ({
      protocolVersion: params.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'notes', version: '1' },
    }),
    ping: () => ({}),
    'tasks/get': ({ params: { taskId } }) => {
      if (!polls.has(taskId)) return { status: 'unknown' };
      return { taskId, status: polls.get(taskId).shift() ?? 'completed' };
    },
    'acme/watch': ({ params: { key, times = 1 } }) => {
      setTimeout(() => {
        for (let left = times; left--; ) send({ method: 'acme/changed', params: { key, left } });
      }, 2);
      return {};
    },
    'acme/odd': ({ params }) => ({ got: params }),
    'tools/list': () => ({
      tools: [...READ_ONLY, ...UNMARKED].map((name) => ({
        name,
        inputSchema: { type: 'object' },
        ...(READ_ONLY.includes(name) && { annotations: { readOnlyHint: true } }),
      })),
    }),
    'tools/call': async (request) => ({
      content: [
        { type: 'text', text: String(await tools[request.params.name](request.params.arguments ?? {}, request)) },
      ],
    }),
  };
  return async (message) => {
    const { id, method } = message;
    if (method === 'notifications/initialized' && env.ASKS_ROOTS) {
      asked.set('roots', ({ action }) => {
        roots = action;
      });
      send({ id: 'roots', method: 'roots/list' });
    }
    if (method === 'initialize' && env.REFUSES) send({ id, error: { code: -32602, message: 'Too old' } });
    else if (message.params?.name === 'job') {
      const taskId = crypto.randomUUID();
      polls.set(taskId, ['working']);
      send({ id, result: { task: { taskId, status: 'working' } } }, message);
    } else if (!method) asked.get(id)?.(message.result);
    else if (id === undefined) return;
    else if (methods[method]) send({ id, result: await methods[method](message) }, message);
    else send({ id, error: { code: -32601, message: 'Method not found' } }, message);
  };
}

if (process.argv[1] === NOTES_SERVER) {
  const [log, ...quirks] = process.argv.slice(2);
  const note = (line) => appendFileSync(log, `${line}\n`);
  note(`pid ${process.pid}`);
  if (quirks.includes('stubborn')) {
    process.on('SIGTERM', () => {});
    setInterval(() => {}, 1000);
    note(`pid ${spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)']).pid}`);
  }
  const send = (message) => {
    if (quirks.includes('junk')) console.log('Listening… \x1b[31m\n{ not: json }\n');
    console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
  };
  const handle = notes(send, {}, process.env);
  for await (const line of createInterface({ input: process.stdin })) {
    const message = JSON.parse(line);
    note(message.params?.name ?? message.method ?? 'answer');
    handle(message);
  }
}
