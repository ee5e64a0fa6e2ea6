import { expect, test } from 'vitest';
import { ask, chat, echo } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

test.for([
  ['a model', '/nowhere/v1/chat/completions', chat('Hi')],
  ['an MCP server', '/mcp/nowhere', { jsonrpc: '2.0', id: 1, method: 'tools/list' }],
])('a request to %s with no upstream fails the run, and is not said to have gone live', async ([, path, body]) => {
  const proxy = await (await sandbox(echo)).open('auto');
  await ask(proxy, body, { path });
  const errors = [expect.stringContaining('has no upstream to go live with')];
  expect(await proxy.stop()).toMatchObject({ ok: false, errors, unrecorded: [] });
});
