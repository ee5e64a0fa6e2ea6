// `reprise import FOLDER`, and cassetter's files.
import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ask, chat } from '../../support/chat.mjs';
import { interaction, vcrpy } from '../../support/old-cassettes.mjs';
import { sandbox } from '../../support/sandbox.mjs';

const ONE = vcrpy(interaction('a', 'b'));
const importing = async (box, ...words) => JSON.parse((await box.reprise(['import', ...words, '--json'])).stdout);

test('each file gets the cassette of its test, in the layout of any pytest plugin', async () => {
  const box = await sandbox();
  box.write('tests/test_a.py', '');
  box.write('tests/api/test_b.py', 'class TestCart:\n    async def test_flat(self): ...');
  box.write('tests/api/test_c.py', 'def test_flat(): ...\ndef test_ask(model): ...');
  const expected = {
    'tests/api/cassettes/TestCart.test_flat.yaml': 'tests/api/test_b/TestCart/test_flat',
    'tests/api/cassettes/test_ask[a/b.1].yaml': 'tests/api/test_c/test_ask[a-b.1]-33a35502',
    'tests/cassettes/test_a/TestCart.test_adds[gpt-4.1].yaml': 'tests/test_a/TestCart/test_adds[gpt-4.1]',
    'tests/cassettes/test_gone/test_old.yaml': 'tests/test_gone/test_old',
    'tests/fixtures/vcr/api/test_b/test_moved.yml': 'tests/api/test_b/test_moved',
  };
  for (const file of Object.keys(expected)) box.write(file, ONE);
  box.write('tests/cassettes/grpc.yaml', { interactions: [{ sample: 1 }] });
  box.write('tests/cassettes/other.toml', 'version = 1');
  const { files, leftOut } = await importing(box, 'tests');
  expect(Object.fromEntries(files.map(({ file, cassette }) => [file, cassette]))).toEqual(expected);
  expect(files.filter(({ notes }) => /no test was found/.test(notes))).toHaveLength(1);
  expect(leftOut.map(({ reason }) => reason).join()).toMatch(/no cassette of vcrpy.*cassetter convert/);
  expect((await box.reprise(['import', 'tests'])).stdout).toMatch(/Left out. It is TOML.*\n {2}tests.cassettes.other/);
});

test('it lists new hosts in the config, keeps errors, shares model lists, and adds nothing a second time', async () => {
  const box = await sandbox();
  const config = box.write('reprise.config.json', { hosts: ['known.example'], maxLive: 3 });
  const at = (uri) => interaction('a', 'own', { uri });
  const models = interaction('', 'list', { uri: 'https://api.openai.com/v1/models', method: 'GET' });
  const others = [at('https://llm.example/v1/chat'), at('http://db.example:81/q'), at('https://known.example/')];
  box.write('cassettes/test_a/test_one.yaml', vcrpy(interaction('a', 'no', { code: 429 }), models, ...others));
  box.write('cassettes/test_a/test_two.yaml', vcrpy(models));
  expect((await box.reprise(['import', 'cassettes'])).stdout).toMatch(/"hosts".*llm\.example.*kept.*429.*Added 5/s);
  expect(JSON.parse(readFileSync(config))).toEqual({
    hosts: ['known.example', 'db.example:81', 'llm.example'],
    maxLive: 3,
  });
  expect(Object.keys(box.files()).filter((name) => name.startsWith('shared/'))).toHaveLength(1);
  expect(await importing(box, 'cassettes')).toMatchObject({ imported: 0, leftOut: [], hosts: [] });
  expect((await ask(await box.open('replay', { cassette: 'test_a/test_one' }), chat('a'))).status).toBe(429);
});

test('a damaged file in a folder stops the import before anything is written', async () => {
  const box = await sandbox();
  box.write('old/a.yaml', vcrpy(interaction('a', 'b', { uri: 'https://llm.example/' })));
  box.write('old/b.yaml', 'interactions: [');
  const { code, stderr } = await box.reprise(['import', 'old']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('b.yaml')]);
  expect([existsSync(box.dir), existsSync(`${box.cwd}/reprise.config.json`)]).toEqual([false, false]);
});

test("cassetter's four kinds of body replay, and its sockets and gRPC calls are listed as skipped", async () => {
  const box = await sandbox();
  const bodies = [
    '{type: json, content: {n: 1.0e-7}}',
    '{type: text, content: "12"}',
    '{type: binary, content: "ff00"}',
  ];
  const items = [...bodies, '{type: none}'].map(
    (body) => `- request: {method: POST, uri: "https://api.openai.com/x", body: {type: json, content: {a: 1}}}
  response: {status: 200, body: ${body}}`,
  );
  const others = 'ws_interactions: [{uri: "wss://a.example/"}]\ngrpc_interactions: [{request: {method: /a.B/C}}]';
  const file = box.write('a.yaml', `version: 1\ninteractions:\n${items.join('\n')}\n${others}`);
  expect((await box.reprise(['import', file])).stdout).toMatch(/cassetter\): 4 imported, 2 skipped.*WebSocket.*gRPC/s);
  const proxy = await box.open('replay');
  for (const expected of ['{"n":1.0e-7}', '12', '\xff\0', ''])
    expect((await ask(proxy, { a: 1 }, { path: '/openai/x' })).bytes.toString('latin1')).toBe(expected);
});

test("a body that vcrpy kept as aiohttp's `json=` value replays, and any other object is skipped", async () => {
  const box = await sandbox();
  const [json, form] = ['application/json', 'multipart/form-data'].map((type) => {
    const { request, response } = interaction('a', 'b');
    return { request: { ...request, body: chat(type), headers: { 'Content-Type': [type] } }, response };
  });
  const { stdout } = await box.reprise(['import', box.write('a.yaml', vcrpy(json, form))]);
  expect(stdout).toMatch(/1 imported, 1 skipped.*entry 2.*an object in place of a body/s);
  expect((await ask(await box.open('replay'), chat('application/json'))).status).toBe(200);
});
