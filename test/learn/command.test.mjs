// `reprise learn`, from the built command, with an agent whose tools really run.
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { BEYOND_LOOPBACK } from '../../src/app/hygiene/probes.ts';
import { script } from '../support/agent.mjs';
import { completion, sendJson } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

/** Opens an order, looks it up by the id that the model passes, and fails unless the lookup finds it. */
const AGENT = `
import { randomBytes } from 'node:crypto';
import { appendFileSync, readFileSync } from 'node:fs';
appendFileSync('runs.txt', '.');
const run = readFileSync('runs.txt').length;
const id = process.env.IDS ? run : 'ord_' + randomBytes(9).toString('hex');
const tools = {
  open_order: () => process.env.IDS === 'in words' ? 'Opened order ' + id : ({ order_id: id, price: Number(process.env.PRICE ?? 20), ...eval(process.env.EXTRA ?? '({})') }),
  get_order: ({ order_id }) => (order_id === id ? 'Order ' + (id.length ? id : 'found') + ' is open' : 'No such order'),
};
const messages = [{ role: 'user', content: 'Order a lamp' }];
for (;;) {
  const reply = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'gpt-4o', messages }),
  }).then((response) => response.json());
  const { message } = reply.choices[0];
  const [call] = message.tool_calls ?? [];
  if (!call) break;
  const result = tools[call.function.name](JSON.parse(call.function.arguments));
  if (result === 'No such order') process.exit(3);
  messages.push(message, { role: 'tool', tool_call_id: call.id, content: result.length ? result : JSON.stringify(result) });
}`;
const COMMAND = ['--', process.execPath, 'agent.mjs'];

function model({ json: { messages } }, response) {
  const calling = (name, args) => ({
    role: 'assistant',
    tool_calls: [{ id: `call_${name}`, type: 'function', function: { name, arguments: JSON.stringify(args) } }],
  });
  if (messages.length === 1) return sendJson(response, completion(calling('open_order', {})));
  const { order_id } = JSON.parse(messages[2].content.replace(/^Opened order (.*)/, '{"order_id":$1}'));
  sendJson(response, completion(messages.length === 3 ? calling('get_order', { order_id }) : 'Ordered.'));
}

async function recorded(env = {}) {
  const box = await sandbox(model);
  box.write('agent.mjs', AGENT);
  const reprise = (args, more) => box.reprise(args, { env: { ...env, ...more } });
  expect((await reprise(['run', '--mode', 'record', ...COMMAND])).code).toBe(0);
  box.upstream.seen.length = 0;
  const noise = path.join(box.dir, 'noise.json');
  return {
    box,
    reprise,
    replay: (more) => reprise(['run', '--mode', 'replay', ...COMMAND], more),
    learn: (flags = [], more) => reprise(['learn', ...flags, ...COMMAND], more),
    rules: () => (existsSync(noise) ? JSON.parse(readFileSync(noise, 'utf8')).rules : []),
  };
}

test('a random id is learnt and written back, and a changed price beside it misses, also after learning again', async () => {
  const { box, reprise, replay, learn, rules } = await recorded();
  const missed = await replay();
  expect(missed.stderr).toMatch(/This looks like noise: \S+ reprise learn -- \S+ agent.mjs/);
  expect(missed.stderr).not.toMatch(/reprise accept|Record it again/);

  const learnt = await learn(['--mode', 'record']);
  expect(learnt).toMatchObject({ code: 0, stdout: expect.stringContaining('result of open_order: "ord_{id}"') });
  expect(rules()).toEqual([{ tool: 'open_order', template: '"ord_{id}"', form: '18 of a-f0-9' }]);
  expect((await replay()).code).toBe(0);
  expect((await reprise(['check', '--strict'])).code).toBe(0);

  const again = await learn([], { PRICE: '25' });
  expect(again.code).toBe(1);
  expect(again.stdout).toContain(
    'result of open_order: recorded 20, then 25: the same in every pass, so a real change',
  );
  expect(again.stdout).toContain('Record it again:');
  expect(rules()).toHaveLength(1);
  expect((await replay({ PRICE: '25' })).code).toBe(1);
  expect(box.upstream.seen).toEqual([]);

  await reprise(['run', '--mode', 'record', ...COMMAND], { PRICE: '25' });
  expect((await replay({ PRICE: '25' })).code).toBe(0);
});

test('a row number is listed, learnt once confirmed, and passed on in the next call', async () => {
  const { replay, learn, rules } = await recorded({ IDS: 'rows' });
  const asked = await learn();
  expect(asked.code).toBe(1);
  expect(asked.stdout).toMatch(
    /confirm it with --yes:\n {2}result of open_order: "order_id":\{id\}, {2}\(recorded 1, then 2 \| 3 \| 4\)/,
  );
  expect(rules()).toEqual([]);
  expect((await learn(['--yes'])).code).toBe(0);
  expect((await replay()).code).toBe(0);
});

test('a number in a sentence is an id if the model passes it on as one', async () => {
  const { learn, rules } = await recorded({ IDS: 'in words' });
  expect((await learn(['--yes'])).code).toBe(0);
  expect(rules().map(({ template }) => template)).toEqual(['"order_id":{id}}', 'order {id}\n']);
});

test('words that vary are refused, even with --yes', async () => {
  const { learn, rules } = await recorded({
    EXTRA: "({ sky: ['clear', 'cloudy', 'foggy'][run > 1 ? 1 + run % 2 : 0] })",
  });
  const { code, stdout } = await learn(['--yes']);
  expect(code).toBe(1);
  expect(stdout).toContain('recorded clear, then cloudy | foggy: varies, but is no id');
  expect(rules()).toHaveLength(1);
});

test('each pass has its own temp folder and hash seed, and reaches no host beyond loopback', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Done.')));
  const command = script(`
    (await import('node:fs')).appendFileSync('seen.txt', process.env.TMPDIR + ' ' + process.env.PYTHONHASHSEED + '\\n');
    if (process.env.REPRISE_PROBE) {
      await fetch('${box.upstream.url}').catch((error) => console.log(error.cause.message));
      // What curl would send to the proxy, which is on loopback.
      const { request } = await import('node:http');
      request(process.env.https_proxy, { method: 'CONNECT', path: 'mail.invalid:443' })
        .on('connect', ({ statusCode }, socket) => console.log('proxy', statusCode, !socket.destroy()))
        .end();
    }
    await say('Hi');`);
  await box.reprise(['run', '--mode', 'record', '--', ...command]);
  // The hook would bring the call for the upstream to the proxy.
  const { code, stdout, stderr } = await box.reprise(['learn', '--skip-hook', '--', ...command]);
  expect(code).toBe(0);
  const seen = [...readFileSync(path.join(box.cwd, 'seen.txt'), 'utf8').matchAll(/^(\/\S+) (\d+)$/gm)];
  expect([1, 2].map((field) => new Set(seen.map((match) => match[field])).size)).toEqual([3, 3]);
  expect(seen.filter(([, folder]) => existsSync(folder))).toEqual([]);
  expect(stderr).toContain(`Reprise blocked a call to ${new URL(box.upstream.url).host}`);
  expect(stderr).toContain('proxy 403');
  expect(stdout).toMatch(/Blocked.*\n {2}mail.invalid:443/);
  expect(existsSync(path.join(box.dir, 'noise.json'))).toBe(false);
});

test('the probes take only loopback for this machine', () => {
  const isBlocked = (address) => new RegExp(BEYOND_LOOPBACK).test(address);
  expect(['localhost:80', 'db.localhost:5432', '127.0.0.2:1', '::1:8080'].filter(isBlocked)).toEqual([]);
  const others = [
    'example.com:443',
    '10.0.0.1:80',
    'localhost.example.com:80',
    '127.0.0.1.example.com:80',
    'fe80::1:80',
  ];
  expect(others.filter(isBlocked)).toEqual(others);
});

test('with nothing recorded it says so, after one pass', async () => {
  const box = await sandbox();
  const { code, stdout } = await box.reprise(['learn', '--', ...script("await say('Hi')")]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/Nothing is recorded in cassettes.default.*from 1 pass;/s);
});

test('check names an entry that fits no recording, and a fault in the file is named', async () => {
  const { box, reprise, replay } = await recorded();
  const entries = [
    { tool: 'open_order', template: 'ord_{id}' },
    { tool: 'gone', template: 'ord_{id}' },
  ];
  box.write('cassettes/noise.json', `\ufeff${JSON.stringify({ rules: entries }, null, 4).replaceAll('\n', '\r\n')}`);
  expect((await replay()).code).toBe(0);
  const { findings } = JSON.parse((await reprise(['check', '--json'])).stdout);
  expect(findings).toMatchObject([{ kind: 'unused-noise', evidence: [expect.stringContaining('"gone"')] }]);
  expect(await reprise(['check', '--strict', 'cassettes/noise.json'])).toMatchObject({ code: 0 });

  box.write('cassettes/noise.json', { rules: [{ tool: 'open_order', template: 'ord_' }] });
  expect((await replay()).stderr).toMatch(/rules\[0\] in cassettes.noise.json must have one of \{id\}/);
});
