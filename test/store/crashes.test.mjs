import { existsSync, readdirSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ask, assistant, CHAT, chat, echo, user } from '../support/chat.mjs';
import { REPLIES, send } from '../support/providers.mjs';
import { rawRequest } from '../support/raw-client.mjs';
import { sandbox } from '../support/sandbox.mjs';

const journals = ({ dir }) =>
  readdirSync(path.join(dir, '.journal'))
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => path.join(dir, '.journal', name));

/** Leaves a recording in a journal alone. A lock that is held keeps the process from compacting it first. */
async function crash(box, record = (server) => ask(server, chat('Hi'))) {
  const server = await box.serve('auto');
  const lock = box.write('cassettes/.journal/elsewhere-1-a.lock', '');
  await record(server);
  await server.stop('SIGKILL');
  rmSync(lock);
}

test('after kill -9, replay reads the journal and warns, and the next start that may write compacts it', async () => {
  const box = await sandbox(echo);
  await crash(box);
  const [journal] = journals(box);
  writeFileSync(journal, `${readFileSync(journal)}\n{"number":2,"put":{"id`);
  const replay = await box.serve('replay');
  expect((await ask(replay, chat('Hi'))).said).toBe('re: Hi');
  expect((await replay.stop()).stderr).toContain('holds 1 recording from an interrupted run');
  expect(box.files()).toEqual({});
  box.write('cassettes/.journal/1-0.tmp', '{');
  await box.open('auto');
  expect(Object.values(box.files())).toEqual([expect.stringContaining('re: Hi')]);
  expect(readdirSync(path.join(box.dir, '.journal'))).toEqual(['.gitignore']);
  expect(readFileSync(path.join(box.dir, '.journal/.gitignore'), 'utf8')).toBe('*\n');
});

test('a stream whose client has the last event survives kill -9 while the upstream is still open', async () => {
  const reply = REPLIES.chat({ text: 'Hello', stream: true });
  const box = await sandbox((_, response) => send(response, reply, { end: false }));
  await crash(box, (server) => {
    const leavesAt = (text) => text.includes('[DONE]') && server.child.kill('SIGKILL');
    return rawRequest(server.url + CHAT, { body: chat('Hi'), leavesAt });
  });
  expect((await ask(await box.open('replay'), chat('Hi'))).text).toBe(reply.frames.join(''));
});

test("another machine's journal is replayed at once, and compacted when it has gone quiet", async () => {
  const box = await sandbox(echo);
  await crash(box);
  const journal = path.join(box.dir, '.journal/1-elsewhere-1-a.jsonl');
  renameSync(journals(box)[0], journal);
  const proxy = await box.open('auto');
  expect((await ask(proxy, chat('Hi'))).outcome).toBe('replayed');
  expect(existsSync(journal)).toBe(true);
  utimesSync(journal, 1, 1);
  await proxy.stop();
  expect(JSON.parse(Object.values(box.files())[0]).exchanges).toHaveLength(1);
  expect(journals(box)).toEqual([]);
});

test('two processes record into one trajectory, and one that is killed is saved by the other', async () => {
  const box = await sandbox(echo);
  const servers = await Promise.all([box.serve('auto'), box.serve('auto')]);
  const turns = Array.from({ length: 30 }, (_, turn) => chat([user('Hi'), assistant('Yes?'), user(`Turn ${turn}`)]));
  await Promise.all(turns.map((turn, index) => ask(servers[index % 2], turn)));
  await servers[0].stop('SIGKILL');
  await servers[1].stop();
  expect(Object.values(box.files()).map((text) => JSON.parse(text).exchanges.length)).toEqual([30]);
  expect(journals(box)).toEqual([]);
  const proxy = await box.open('replay');
  for (const [index, turn] of turns.entries()) expect((await ask(proxy, turn)).said).toBe(`re: Turn ${index}`);
});

test('a recording is saved although the folder was deleted under it', async () => {
  const box = await sandbox(echo);
  const proxy = await box.open('auto');
  await ask(proxy, chat('Hi'));
  rmSync(box.dir, { recursive: true });
  expect((await proxy.stop()).errors).toEqual([]);
  expect(Object.keys(box.files())).toHaveLength(1);
});

test('with a folder that cannot be written, the client gets its reply and the run says why it failed', async () => {
  const box = await sandbox(echo);
  box.write('cassettes/.journal', 'a file');
  const proxy = await box.open('auto');
  expect((await ask(proxy, chat('Hi'))).said).toBe('re: Hi');
  expect((await proxy.stop()).errors).toEqual([expect.stringMatching(/^Cannot save to .*--dir/)]);
});

test('a cassette that cannot be written holds up no other, and is saved once it can be', async () => {
  const box = await sandbox(echo);
  const obstacle = box.write('cassettes/blocked', 'a file');
  const server = await box.serve('auto');
  for (let count = 0; count < 10; count++) await ask(server, chat(`Hi ${count}`), { path: `/c/blocked${CHAT}` });
  await ask(server, chat('Hi'));
  expect(await server.stop()).toMatchObject({ code: 1, stderr: expect.stringContaining('kept in') });
  expect(Object.keys(box.files())).toHaveLength(1);
  rmSync(obstacle);
  await box.open('auto');
  expect(Object.keys(box.files())).toHaveLength(11);
});
