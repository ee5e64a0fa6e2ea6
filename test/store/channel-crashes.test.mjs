// What is on the disk at one instant is all that a `kill -9` at that instant would leave.
import { cpSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { notesBox } from '../transports/mcp/raw-client.mjs';
import { dial, responses, socketBox } from '../transports/websocket/support.mjs';

function crash({ cwd, dir }) {
  cpSync(dir, path.join(cwd, 'left'), { recursive: true });
  return { dir: 'left' };
}

test.for([
  ['a notice after the last response', 1, false],
  ['a flood of notices after the last response', 500, false],
  ['a flood of notices before the last call', 500, true],
])('an MCP client that has had %s gets it again', async ([, times, callsAgain]) => {
  const box = await notesBox();
  async function watch(proxy) {
    const client = await box.stdio([], { env: { REPRISE_URL: proxy.url } }).hello();
    await client.request('acme/watch', { key: 'a', times });
    await expect.poll(() => client.heard.at(-1).params, { interval: 1 }).toEqual({ key: 'a', left: 0 });
    if (callsAgain) await client.call('echo', { text: 'Hi' });
    return client.heard;
  }
  const heard = await watch(await box.open('record'));
  expect(await watch(await box.open('replay', crash(box)))).toEqual(heard);
});

test('a turn that was recorded again replays, though it quotes the new id of an unchanged turn', async () => {
  const box = await socketBox(responses);
  async function talk(proxy) {
    const client = await dial(proxy, '/openai/v1/responses');
    await client.turn('One');
    return client.turn('Two', { previous_response_id: client.lastId });
  }
  await talk(await box.open('record'));
  await talk(await box.open('record'));
  expect(await talk(await box.open('replay', crash(box)))).toBe('re: Two');
});
