import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, rmSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { connect } from 'node:http2';
import { text as readText } from 'node:stream/consumers';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { resolveConfig } from '../../src/app/config/resolve.ts';
import { UNTIL_STOPPED } from '../../src/app/lifetime.ts';
import { RepriseProxy } from '../../src/app/proxy.ts';
import { cassetteFolder, oldFolder } from '../../src/store/cassette/name.ts';
import { ask, assistant, CHAT, chat, completion, echo, sendJson, user } from '../support/chat.mjs';
import { PASSWORD, startRedis } from '../support/redis.mjs';
import { sandbox } from '../support/sandbox.mjs';

const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 100 });
const control = async (replica, method, path, body) =>
  (await ask(replica, body, { method, path: `/_reprise/takes${path}` })).json;
const at = (scope) => ({ path: scope + CHAT });

async function fleet(answer) {
  const [box, redis] = [await sandbox(answer), await startRedis()];
  const replicas = await Promise.all([0, 1].map(() => box.serve('auto', ['--store', redis.url])));
  const open = async (body) => `/t/${(await control(replicas[0], 'POST', '', { cassette: 'c', ...body })).id}`;
  return { box, redis, replicas, open };
}

test('replicas share the order of repeats, bindings, scripts and reports, and no secret', async () => {
  let count = 0;
  const { box, redis, replicas, open } = await fleet((_, response) => sendJson(response, completion(`${count++}`)));
  const numbers = Array.from({ length: 12 }, (_, index) => `${index}`);
  const inTurn = async (scope, list = numbers) => {
    const said = [];
    for (const index of list.keys()) said.push((await ask(replicas[index % 2], chat('again'), at(scope))).said);
    return said;
  };
  expect(await inTurn(await open())).toEqual(numbers);
  expect(await inTurn(await open({ mode: 'replay' }))).toEqual(numbers);
  expect(await inTurn('/c/c')).toEqual(numbers);
  const take = await open({ mode: 'replay' });
  const atOnce = await Promise.all(numbers.map((_, index) => ask(replicas[index % 2], chat('again'), at(take))));
  expect(atOnce.map(({ said }) => said).sort((a, b) => a - b)).toEqual(numbers);
  expect((await ask(replicas[0], chat('again'), at(take))).outcome).toBe('missed');
  expect((await control(replicas[1], 'GET', `${take.slice(2)}/trajectory`)).turns).toHaveLength(13);
  const report = await control(replicas[1], 'DELETE', take.slice(2));
  expect(report).toMatchObject({ ok: false, counts: { replayed: 12, missed: 1 }, causes: [{ reason: 'used-up' }] });
  expect((await ask(replicas[0], chat('again'), at(take))).status).toBe(404);
  expect(count).toBe(12);

  const script = { rules: [{ replies: ['a', 'b', 'c'] }] };
  expect(await inTurn(await open({ script }), [1, 2, 3])).toEqual(['a', 'b', 'c']);
  // A replica that joins a take and has to wait for a body must not start the script again.
  const scripted = await open({ script });
  await inTurn(scripted, [1]);
  const slow = httpRequest(replicas[1].url + scripted + CHAT, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
  });
  slow.flushHeaders();
  setTimeout(() => slow.end(JSON.stringify(chat('again'))), 600);
  expect(JSON.parse(await readText((await once(slow, 'response'))[0])).choices[0].message.content).toBe('b');

  const [first, second, key] = [
    crypto.randomUUID(),
    crypto.randomUUID(),
    `k${crypto.randomUUID().replaceAll('-', '')}`,
  ];
  box.upstream.answer = (_, response) => sendJson(response, completion(`${first} ${key}`));
  const talk = async (scope, id) => {
    const options = { ...at(scope), headers: { authorization: `Bearer ${key}` } };
    await ask(replicas[0], chat(`Order ${id}`), options);
    return (await ask(replicas[1], chat([user('Hi'), assistant('Yes'), user('Which?')]), options)).said;
  };
  await talk(await open(), first);
  expect(await talk(await open({ mode: 'replay' }), second)).toContain(second);
  expect(redis.written()).toContain('Which?');
  expect(redis.written()).not.toContain(key);
});

test('a killed replica loses no answer, even of a stream that was still open', async () => {
  const { box, replicas } = await fleet(echo);
  await ask(replicas[0], chat('whole'));
  box.upstream.answer = (_, response) => {
    const chunk = { choices: [{ index: 0, delta: { content: 'streamed' }, finish_reason: 'stop' }] };
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .write(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  };
  const request = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(chat('open', { stream: true })),
  };
  await (await fetch(replicas[0].url + CHAT, request)).body.getReader().read();
  await replicas[0].stop('SIGKILL');
  expect(await ask(replicas[1], chat('whole'))).toMatchObject({ outcome: 'replayed', said: 're: whole' });
  await eventually(() =>
    expect(box.reprise(['show', '--store', replicas[1].child.spawnargs.at(-1)])).resolves.toMatchObject({
      stdout: expect.stringContaining('streamed'),
    }),
  );
});

test('with Redis down nothing goes live, and the replicas recover', async () => {
  const { box, redis, replicas, open } = await fleet(echo);
  const take = await open();
  await ask(replicas[0], chat('before'));
  await redis.kill();
  for (const scope of ['', take]) {
    const { status, text } = await ask(replicas[0], chat('during'), at(scope));
    expect([status, text]).toEqual([503, expect.stringMatching(/The store redis:127.0.0.1:\d+\/0 cannot be used/)]);
  }
  expect((await fetch(`${replicas[0].url}/readyz`)).status).toBe(503);
  expect(box.upstream.seen).toHaveLength(1);
  await redis.start();
  for (const { url } of replicas) await eventually(async () => expect((await fetch(`${url}/readyz`)).status).toBe(200));
  expect((await ask(replicas[1], chat('before'))).outcome).toBe('replayed');
  expect((await ask(replicas[0], chat('after'), at(take))).outcome).toBe('recorded');
  expect((await control(replicas[1], 'DELETE', take.slice(2))).counts).toMatchObject({ recorded: 1, failed: 1 });
  expect((await replicas[0].stop()).stderr).not.toContain(PASSWORD);
});

test('one replica serves an MCP server of a take, and another says so', async () => {
  const { replicas, open } = await fleet(echo);
  const path = `${await open({ mode: 'replay' })}/mcp/files`;
  const ping = { jsonrpc: '2.0', id: 1, method: 'ping' };
  expect((await ask(replicas[0], ping, { path })).text).toContain('jsonrpc');
  expect((await ask(replicas[1], ping, { path })).text).toContain('another replica serves the MCP server files');
  expect((await control(replicas[1], 'DELETE', `/${path.split('/')[2]}`)).unrecorded).toEqual([]);
});

test('push and pull keep every byte, and replace only when told to', async () => {
  const [box, { url: store }] = [await sandbox(echo), await startRedis()];
  const move = async (...words) => JSON.parse((await box.reprise([...words, '--json', '--store', store])).stdout);
  const proxy = await box.open('auto');
  await ask(proxy, chat('hello'));
  await proxy.stop();
  const [[name, text]] = Object.entries(box.files());
  const saved = `\ufeff${text.replaceAll('\n', '\r\n')}`;
  expect((await move('push')).added).toEqual([name]);
  box.write(`cassettes/${name}`, saved);
  expect((await move('push')).differing).toEqual([name]);
  expect((await move('push', '--replace')).replaced).toEqual([name]);
  rmSync(box.dir, { recursive: true });
  expect((await ask(await box.open('replay', { store }), chat('hello'))).said).toBe('re: hello');
  await move('pull');
  expect(box.files()).toEqual({ [name]: saved });
});

test('push and pull name each recording that they discard, and delete no other JSON', async () => {
  const [box, { url: store }] = [await sandbox(echo), await startRedis()];
  const move = (...words) => box.reprise([...words, '--store', store]);
  const record = async (options, ...questions) => {
    const proxy = await box.open('auto', options);
    for (const question of questions) await ask(proxy, chat(question));
    await proxy.stop();
  };
  await record({}, 'hello');
  await move('push');
  await record({ store }, 'hello', 'hello');
  const { stdout } = await move('push', '--replace');
  expect(stdout).toMatch(
    /^replaced +default\/\S+\n {2}discarded POST \/openai\S+, recorded \S+ \(\w+\)\n1 file changed/,
  );

  await record({}, 'only here');
  const strangers = ['default/expected.json', 'fixtures/users.json'];
  for (const name of strangers) box.write(`cassettes/${name}`, { users: [] });
  const pulled = JSON.parse((await move('pull', '--delete', '--json')).stdout);
  const file = expect.stringContaining('only-here');
  expect(pulled).toMatchObject({ deleted: [file], discarded: [{ file }], unreadable: strangers });
  expect(Object.keys(box.files())).toEqual([strangers[0], expect.stringContaining('hello'), strangers[1]]);
  expect((await move('doctor', '--port', '0')).stdout).toMatch(/✓ store +redis:\S+ holds 1 cassette/);
});

test('a command that names a cassette fetches no other', async () => {
  const [box, { url: store }] = [await sandbox(echo), await startRedis()];
  const proxy = await box.open('auto', { store, cassette: 'shop/cart' });
  await ask(proxy, chat('hello'));
  await proxy.stop();
  const run = (...words) => box.reprise([...words, '--store', store]);
  expect((await run('ls', 'nope')).stderr).toContain('There is: shop/cart');
  const client = new Redis(store);
  await client.multi().sadd('reprise:cassettes', 'other').set('reprise:meta:cassette:other', 'unreadable').exec();
  client.disconnect();
  const results = await Promise.all([run('ls', 'shop'), run('show', 'shop'), run('pull', 'shop'), run('ls')]);
  expect(results.map(({ code }) => code)).toEqual([0, 0, 0, 1]);
  expect(Object.keys(box.files())).toHaveLength(1);
});

test('diff reads cassettes and the default side from the store, and paths from the folder', async () => {
  const [box, { url: store }] = [await sandbox(), await startRedis()];
  const record = async (text, options) => {
    box.upstream.answer = (_, response) => sendJson(response, completion(text));
    const proxy = await box.open('record', options);
    await ask(proxy, chat('How many?'));
    await proxy.stop();
  };
  await record('Two', { cassette: 'shop/cart' });
  const as = ['-c', 'user.name=t', '-c', 'user.email=t@example.com', '-c', 'commit.gpgsign=false'];
  for (const args of [
    ['init', '-q'],
    ['add', 'cassettes'],
    ['commit', '-qm', 'Record'],
  ])
    execFileSync('git', [...as, ...args], { cwd: box.cwd, env: box.env });
  await record('Three', { store, cassette: 'shop/cart' });
  await record('Three', { store, cassette: 'Next Shop/cart' });
  const counts = async (...sides) => {
    const { stdout, stderr } = await box.reprise(['diff', ...sides, '--json', '--store', store]);
    expect(stdout + stderr).not.toContain(PASSWORD);
    return stdout ? JSON.parse(stdout).counts : stderr;
  };
  expect(await counts()).toEqual({ same: 0, different: 1, added: 1, removed: 0, kept: 0 });
  for (const sides of [['HEAD', 'shop'], ['HEAD:cassettes/shop'], ['shop'], ['cassettes/shop', 'shop']])
    expect(await counts(...sides)).toEqual({ same: 0, different: 1, added: 0, removed: 0, kept: 0 });
  expect(await counts('shop', 'Next Shop')).toEqual({ same: 1, different: 0, added: 0, removed: 0, kept: 0 });
  expect(await counts('shop', 'nope')).toContain('a cassette in redis:');
});

test('a silent Redis gives an error too, and every key of a take expires', async () => {
  const { box, redis, replicas, open } = await fleet(echo);
  const take = await open();
  await ask(replicas[1], chat('before'), at(take));
  const client = new Redis(redis.url);
  const lives = await Promise.all((await client.keys('*:take:*')).map((key) => client.ttl(key)));
  client.disconnect();
  expect(lives.map((seconds) => seconds > 0)).toEqual([true, true, true, true, true]);
  redis.signal('SIGSTOP');
  expect((await ask(replicas[0], chat('during'), at(take))).headers['x-reprise-error']).toBe('store_unavailable');
  expect(box.upstream.seen).toHaveLength(1);
  redis.signal('SIGCONT');
  await eventually(async () => expect((await ask(replicas[0], chat('after'), at(take))).outcome).toBe('recorded'));
});

test('a close waits for a live call on another replica, and HTTP/2 replays it', async () => {
  const { box, replicas, open } = await fleet((request, response) => setTimeout(echo, 500, request, response));
  const take = await open();
  const asking = ask(replicas[0], chat('slow'), at(take));
  await eventually(() => expect(box.upstream.seen).toHaveLength(1));
  expect((await control(replicas[1], 'DELETE', take.slice(2))).counts.recorded).toBe(1);
  expect((await asking).said).toBe('re: slow');
  const session = connect(replicas[1].url);
  const stream = session.request({ ':method': 'POST', ':path': `/c/c${CHAT}`, 'content-type': 'application/json' });
  expect(await readText(stream.end(JSON.stringify(chat('slow'))))).toContain('re: slow');
  session.close();
  expect(box.upstream.seen).toHaveLength(1);
});

test('a socket that one replica recorded replays on another', async () => {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => server.close());
  await once(server, 'listening');
  server.on('connection', (socket) => socket.on('message', (said) => socket.send(`re: ${said}`)));
  const [box, { url }] = [await sandbox(echo), await startRedis()];
  const flags = ['--store', url, '--upstream', `live=http://127.0.0.1:${server.address().port}`];
  const replicas = await Promise.all([0, 1].map(() => box.serve('auto', flags)));
  for (const [index, [mode, outcome]] of [
    ['record', 'recorded'],
    ['replay', 'replayed'],
  ].entries()) {
    const { id } = await control(replicas[1 - index], 'POST', '', { cassette: 'c', mode });
    const socket = new WebSocket(`${replicas[index].url}/t/${id}/live/talk`);
    await once(socket, 'open');
    socket.send('hi');
    expect(String((await once(socket, 'message'))[0])).toBe('re: hi');
    socket.close();
    await once(socket, 'close');
    const report = await control(replicas[1 - index], 'DELETE', `/${id}`);
    expect([report.ok, report.counts[outcome] > 0]).toEqual([true, true]);
  }
});

test('a replica that is killed under load loses no answer, and the take goes on', async () => {
  const { replicas, open } = await fleet(echo);
  const take = await open();
  const answered = [];
  const work = async (_, worker) => {
    for (let turn = 0; turn < 10; turn++) {
      const question = `question ${'abcdefgh'[worker]} ${turn}`;
      const reply = await ask(replicas[worker % 2], chat(question), at(take)).catch(() => {});
      if (worker % 2) expect(reply.outcome).toBe('recorded');
      if (reply && answered.push(question) === 20) replicas[0].stop('SIGKILL');
    }
  };
  await Promise.all(Array.from({ length: 8 }, work));
  for (const question of answered)
    expect((await ask(replicas[1], chat(question), at('/c/c'))).outcome).toBe('replayed');
});

test('accept changes the store, and a broken stream reaches the client after its frames', async () => {
  const [box, { url: store }] = [await sandbox(echo), await startRedis()];
  const asking = (prompt) => chat([{ role: 'system', content: prompt }, user('hello')]);
  await ask(await box.open('auto', { store }), asking('Be brief.'));
  const missing = await box.open('replay', { store });
  expect((await ask(missing, asking('Be kind.'))).outcome).toBe('missed');
  await missing.stop();
  expect((await box.reprise(['accept', '--all', '--store', store])).code).toBe(0);
  expect((await ask(await box.open('replay', { store }), asking('Be kind.'))).said).toBe('re: hello');

  box.upstream.answer = (_, response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: {}\n\n', () => response.destroy());
  const { url } = await box.open('auto', { store });
  const reader = (await fetch(url + CHAT, { method: 'POST', body: '{}' })).body.getReader();
  expect(Buffer.from((await reader.read()).value).toString()).toBe('data: {}\n\n');
  await expect(reader.read()).rejects.toThrow();
});

test('a shared take that has had too many exchanges still answers, and no replica gives a partial trajectory', async () => {
  const { box, redis, replicas, open } = await fleet(echo);
  const config = resolveConfig({ mode: 'auto', store: redis.url, logLevel: 'silent' }, box.env, box.cwd);
  const proxy = await RepriseProxy.start(config, { lifetime: UNTIL_STOPPED, defaultPort: 0 });
  onTestFinished(() => proxy.stop(0));
  const take = await open();
  await ask(proxy, chat('Hi'), at(take));
  const inside = proxy.run.takes.get(take.slice(3));
  const [exchange] = inside.journal;
  for (let count = 0; count < 20_000; count++) inside.note(exchange);
  expect((await ask(proxy, chat('Bye'), at(take))).said).toBe('re: Bye');
  const { error } = await control(replicas[1], 'GET', `${take.slice(2)}/trajectory`);
  expect(error.message).toContain('more than 20000 exchanges');
  expect(await control(replicas[1], 'DELETE', take.slice(2))).toMatchObject({ ok: true, counts: { recorded: 2 } });
});

test('a cassette in a folder of the old rule is found by its name', async () => {
  const { box, redis, replicas, open } = await fleet(echo);
  const cassette = `${'suite '.repeat(12)}/${'title '.repeat(12)}`;
  const recorder = await box.open('auto', { cassette });
  await ask(recorder, chat('Hi'));
  await recorder.stop();
  cpSync(`${box.dir}/${cassetteFolder(cassette)}`, `${box.dir}/${oldFolder(cassette)}`, { recursive: true });
  rmSync(`${box.dir}/${cassetteFolder(cassette)}`, { recursive: true });
  expect((await box.reprise(['push', '--store', redis.url])).code).toBe(0);
  expect((await ask(replicas[1], chat('Hi'), at(await open({ cassette })))).outcome).toBe('replayed');
  const alone = await box.open('replay', { cassette, store: redis.url });
  expect((await ask(alone, chat('Hi'))).outcome).toBe('replayed');
});
