// A server of the stateless 2026-07-28 revision. Its argument is `stdio` or `streamableHttp`.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, inputRequired, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const NOTE = 'notes://today';
const say = (text) => ({ content: [{ type: 'text', text }] });
const readOnly = { annotations: { readOnlyHint: true } };

let note = 'Buy tea.';
const cancelled = new EventTarget();
const cancellation = once(cancelled, 'cancelled');

const progress = ({ mcpReq }, step) =>
  mcpReq.notify({
    method: 'notifications/progress',
    params: { progressToken: mcpReq._meta.progressToken, progress: step },
  });

/** Three rounds: a form, then a model's answer and the roots together, then the result. */
function planTrip({ mcpReq }) {
  const { who, idea, roots } = mcpReq.inputResponses ?? {};
  if (idea) return say(`${mcpReq.requestState()}: ${idea.content.text} (${roots.roots[0].uri})`);
  if (!who) {
    const form = inputRequired.elicit({ message: 'Who goes?', requestedSchema: z.object({ name: z.string() }) });
    return inputRequired({ inputRequests: { who: form } });
  }
  const messages = [{ role: 'user', content: { type: 'text', text: 'Where to?' } }];
  return inputRequired({
    requestState: who.content.name,
    inputRequests: { idea: inputRequired.createMessage({ messages, maxTokens: 20 }), roots: inputRequired.listRoots() },
  });
}

function notesServer(announce) {
  const capabilities = { resources: { subscribe: true }, prompts: {} };
  const mcp = new McpServer({ name: 'notes', version: '1.0.0' }, { capabilities });

  mcp.registerResource('today', NOTE, {}, () => ({ contents: [{ uri: NOTE, text: note }] }));
  mcp.registerTool('write', { inputSchema: z.object({ text: z.string() }) }, async ({ text }) => {
    note = text;
    await (announce ? announce(NOTE) : mcp.server.sendResourceUpdated({ uri: NOTE }));
    return say('Written.');
  });
  mcp.registerTool('plan-trip', readOnly, planTrip);

  // Over HTTP the SDK refuses this call unless its Mcp-Param-City header agrees with the argument.
  const inputSchema = z.object({ city: z.string().meta({ 'x-mcp-header': 'City' }) });
  mcp.registerTool('weather', { ...readOnly, inputSchema }, ({ city }) => say(`Rain in ${city}.`));

  mcp.registerTool('count', readOnly, async (context) => {
    for (const step of [1, 2, 3]) {
      await progress(context, step);
      await sleep(30);
    }
    return say('Counted.');
  });
  mcp.registerTool('hang', readOnly, async (context) => {
    context.mcpReq.signal.addEventListener('abort', () => cancelled.dispatchEvent(new Event('cancelled')));
    await progress(context, 1);
    await cancellation;
    return say('Too late.');
  });
  mcp.registerTool('await-cancellation', readOnly, () => cancellation.then(() => say('The call was cancelled.')));

  mcp.server.setRequestHandler('prompts/list', ({ params }) => {
    const page = Number(params?.cursor ?? 1);
    return { prompts: [{ name: `prompt-${page}` }], ...(page < 3 && { nextCursor: String(page + 1) }) };
  });
  return mcp;
}

if (process.argv[2] === 'stdio') {
  serveStdio(() => notesServer(), { legacy: 'reject' });
} else {
  const handler = createMcpHandler(() => notesServer(handler.notify.resourceUpdated), { legacy: 'reject' });
  const server = createServer(toNodeHandler(handler));
  server.listen(0, '127.0.0.1', () => console.error(`listening on http://127.0.0.1:${server.address().port}`));
}
