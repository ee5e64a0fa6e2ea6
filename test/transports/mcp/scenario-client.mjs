// Takes an official TypeScript client through a scenario, and prints each step's outcome as JSON.
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';

const { sdk, transport, command, url, steps } = JSON.parse(process.argv[2]);
const INFO = { name: 'scenario', version: '1.0.0' };
const capabilities = { sampling: {}, elicitation: { form: {} }, roots: { listChanged: true } };
const Anything = z.looseObject({});

async function loadV1() {
  const files = ['index', 'stdio', 'sse', 'streamableHttp'];
  const modules = await Promise.all(files.map((file) => import(`@modelcontextprotocol/sdk/client/${file}.js`)));
  const library = Object.assign({}, ...modules);
  const client = new library.Client(INFO, { capabilities });
  return {
    library,
    client,
    answer: (method, handler) => client.setRequestHandler(z.looseObject({ method: z.literal(method) }), handler),
    callTool: (name, input, options) => client.callTool({ name, arguments: input }, undefined, options),
  };
}

async function loadV2() {
  const library = {
    ...(await import('@modelcontextprotocol/client')),
    ...(await import('@modelcontextprotocol/client/stdio')),
  };
  const client = new library.Client(INFO, { capabilities, versionNegotiation: { mode: 'auto' } });
  return {
    library,
    client,
    answer: (method, handler) => client.setRequestHandler(method, handler),
    callTool: (name, input, options) => client.callTool({ name, arguments: input }, options),
  };
}

const { library, client, answer, callTool } = await { v1: loadV1, v2: loadV2 }[sdk]();

const roots = [{ uri: 'file:///projects/first', name: 'first' }];
answer('roots/list', () => ({ roots }));
answer('sampling/createMessage', () => ({
  role: 'assistant',
  model: 'small',
  content: { type: 'text', text: 'Lisbon' },
}));
answer('elicitation/create', ({ params }) => ({
  action: 'accept',
  content: params.requestedSchema.properties.interpretation ? { interpretation: 'snake' } : { name: 'Ada' },
}));

const heard = [];
const arrivals = new EventEmitter();
client.fallbackNotificationHandler = async (notification) => {
  heard.push(notification);
  arrivals.emit('notification');
};

const request = (method, params) => client.request({ method, params }, Anything);

async function hear(method, count) {
  const found = () => heard.filter((notification) => notification.method === method);
  const signal = AbortSignal.timeout(10_000);
  while (found().length < count) await once(arrivals, 'notification', { signal });
  return found()
    .slice(0, count)
    .map(({ params }) => params);
}

const ACTIONS = {
  request,
  callTool,
  hear,
  async progress(name, input, count) {
    const seen = [];
    const result = await callTool(name, input, { onprogress: ({ progress }) => seen.push(progress) });
    return { result, seen: seen.slice(0, count) };
  },
  changeRoots() {
    roots.push({ uri: 'file:///projects/second', name: 'second' });
    return client.sendRootsListChanged();
  },
  async task(name, input) {
    const { task } = await request('tools/call', { name, arguments: input, task: { ttl: 60_000 } });
    const { taskId } = task;
    const status = async () => (await request('tasks/get', { taskId })).status;
    const statuses = [await status()];
    while ((await status()) === 'working') await sleep(300);
    statuses.push(await status());
    const result = await request('tasks/result', { taskId });
    return { result, statuses: [...statuses, await status()], list: await request('tasks/list', {}) };
  },
  pages: async () => (await client.listPrompts()).prompts.map(({ name }) => name),
  async listen(uri, name, input) {
    const subscription = await client.listen({ resourceSubscriptions: [uri] });
    await callTool(name, input);
    const [update] = await hear('notifications/resources/updated', 1);
    await subscription.close();
    return update.uri;
  },
  cancel(name, input) {
    const controller = new AbortController();
    const call = callTool(name, input, { signal: controller.signal, onprogress: () => controller.abort() });
    return call.catch((error) => (controller.signal.aborted ? 'cancelled' : Promise.reject(error)));
  },
};

const address = () => new URL(url.replace('$REPRISE_URL', process.env.REPRISE_URL));
const TRANSPORTS = {
  stdio: () => new library.StdioClientTransport({ command: command[0], args: command.slice(1) }),
  streamableHttp: () => new library.StreamableHTTPClientTransport(address()),
  sse: () => new library.SSEClientTransport(address()),
};

await client.connect(TRANSPORTS[transport]());
const outcomes = { server: client.getServerVersion().name };
for (const [label, action, ...args] of steps) {
  outcomes[label] = await ACTIONS[action](...args).catch(({ code, message }) => ({ error: { code, message } }));
}
await client.close();
console.log(JSON.stringify(outcomes));
