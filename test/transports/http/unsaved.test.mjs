import { expect, onTestFinished, test, vi } from 'vitest';
import { FileStore } from '../../../src/store/file-store.ts';
import { ask, chat, completion, echo, sendJson } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';
import { notesBox } from '../mcp/raw-client.mjs';

function breakTheStore() {
  const commit = vi.spyOn(FileStore.prototype, 'commit').mockImplementation(() => {
    throw new Error('The store is broken');
  });
  onTestFinished(() => commit.mockRestore());
}
const FAILED = { ok: false, errors: [expect.stringContaining('The store is broken')] };

test('a reply that the store cannot take reaches the client, and fails the run', async () => {
  const proxy = await (await sandbox(echo)).open('auto');
  breakTheStore();
  expect((await ask(proxy, chat('Hi'))).said).toBe('re: Hi');
  expect(await proxy.stop()).toMatchObject(FAILED);
});

test("an MCP server's answer that the store cannot take reaches the client, and fails the run", async () => {
  const client = await (await notesBox()).http('record');
  breakTheStore();
  expect(await client.call('echo', { text: 'Hi' })).toBe('Hi');
  expect(await client.proxy.stop()).toMatchObject(FAILED);
});

test('a reply larger than --max-body-mb reaches the client, and is listed as left out', async () => {
  const text = 'word '.repeat(300_000);
  const box = await sandbox((_, response) => sendJson(response, completion(text)));
  const proxy = await box.open('auto', { maxBodyMb: 1 });
  expect((await ask(proxy, chat('Hi'))).said.length).toBe(text.length);
  expect((await proxy.stop()).unrecorded).toEqual([expect.stringContaining('--max-body-mb')]);
  expect((await ask(await box.open('replay'), chat('Hi'))).outcome).toBe('missed');
});
