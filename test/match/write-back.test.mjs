import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ask, chat, completion, sendJson, system, user } from '../support/chat.mjs';
import { bytesOf, data, REPLIES, STREAMS, send, sse } from '../support/providers.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { CI, expectAll, LINUX, later, MAC, visit, WINDOWS } from './machines.mjs';

const rules = [{ bind: 'job (\\d+)' }];
const job = (m) => m.either(4821, 773105);
const port = (m) => `localhost:${m.either(49152, 38211)}`;
const opening = (m) => `${m.root} ${m.ids[0]} ${port(m)} job ${job(m)}`;
const saying = (body, text) => JSON.stringify(body).replace('"Hi"', () => JSON.stringify(text));
const answerOn = (m) => ({
  text: `Read "${m.under(m.root, 'a.ts')}" 🛒 for ${m.ids[0]}\nat ${port(m)}, job ${job(m)}.`,
  calls: [
    ['read', { file: m.under(m.root, 'new/b.ts'), signature: m.root, job: job(m), lines: 48210 }],
    ['write', { to: [m.root], json: JSON.stringify({ id: m.ids[0], in: m.root }) }],
  ],
});

function awsPayloads(bytes) {
  const payloads = [];
  for (let start = 0; start < bytes.length; start += bytes.readUInt32BE(start)) {
    const message = bytes.subarray(start, start + bytes.readUInt32BE(start));
    expect(message.readUInt32BE(8)).toBe(crc32(message.subarray(0, 8)));
    expect(message.readUInt32BE(message.length - 4)).toBe(crc32(message.subarray(0, -4)));
    const payload = JSON.parse(message.subarray(12 + message.readUInt32BE(4), -4));
    payloads.push(payload.bytes ? JSON.parse(Buffer.from(payload.bytes, 'base64')) : payload);
  }
  return payloads;
}

function eventsIn(type, bytes) {
  if (type.includes('amazon')) return awsPayloads(bytes);
  if (type === 'application/json') return [JSON.parse(bytes)].flat();
  return String(bytes)
    .match(/\{.*/g)
    .map((line) => JSON.parse(line));
}

/** What a client gathers: the strings at each place of each block, joined, and the numbers in arguments. */
function gathered(type, bytes) {
  const texts = {};
  const walk = (value, place) => {
    if (typeof value === 'object' && value) {
      const block =
        value.index ?? value.output_index ?? value.contentBlockIndex ?? ('delta' in value ? value.id : '') ?? '';
      for (const [key, child] of Object.entries(value)) walk(child, `${place}${block}/${key}`);
    } else if (/\/(?:args|arguments|input)\b|\/(?:text|content|delta|partial_json|thinking|signature)$/.test(place))
      texts[place] = (texts[place] ?? '') + value;
  };
  for (const event of eventsIn(type, bytes)) walk(event, event.type ?? '');
  return texts;
}

/** Records a reply for each size of delta, and expects each to replay as if the second machine had got it. */
async function expectWrittenBack({ path, body, reply }, sizes, answer, from, to, box, name = 'size') {
  for (const [mode, machine] of [
    ['record', from],
    ['replay', to],
  ]) {
    const m = await visit(box, mode, machine, { rules });
    for (const size of sizes) {
      const live = reply({ ...answer(m), size });
      box.upstream.answer = (_, response) => send(response, live);
      const got = await ask(m.proxy, saying(body, opening(m)), { path: `/c/${name}-${size}${path}` });
      expect(got.outcome).toBe(m.either('recorded', 'replayed'));
      expect(gathered(live.type, got.bytes)).toEqual(gathered(live.type, bytesOf(live)));
    }
  }
}

const WHOLE = [
  ['chat', 'OpenAI chat'],
  ['responses', 'Responses'],
  ['anthropic', 'Anthropic'],
  ['gemini', 'Gemini array'],
].map(([key, name]) => ({
  ...STREAMS.find((each) => each.name === name),
  name: `unstreamed ${key}`,
  reply: REPLIES[key],
}));

test.for([...STREAMS, ...WHOLE])('$name gets the present folders, ids, ports and bound numbers', async (dialect) => {
  for (const [from, to] of [
    [MAC, CI],
    [WINDOWS, CI],
    [LINUX, later(WINDOWS)],
  ])
    await expectWrittenBack(dialect, [1, 7, 1000], answerOn, from, to, await sandbox());
});

test('write-back gives the same text wherever interleaved deltas are cut', async () => {
  const WORDS = [
    (m) => m.root,
    (m) => m.under(m.root, 'x/y.ts'),
    (m) => m.ids[0],
    port,
    (m) => `job ${job(m)}`,
    () => '"é\\',
    () => '🛒',
    () => '/etc/hosts',
  ];
  const lane = fc.record({
    words: fc.array(fc.constantFrom(...WORDS), { minLength: 1, maxLength: 5 }),
    cuts: fc.array(fc.nat(40), { maxLength: 12 }),
  });
  const cut = (text, cuts) =>
    cuts.length ? [text.slice(0, cuts[0]), ...cut(text.slice(cuts[0]), cuts.slice(1))] : [text];
  const reply = ({ m, lanes }) => {
    const deltas = lanes.map(({ words, cuts }, index) => {
      const text = words.map((word) => word(m)).join(' ');
      if (!index) return cut(text, cuts).map((content) => ({ content }));
      return cut(JSON.stringify({ text, job: job(m) }), cuts).map((part) => ({
        tool_calls: [{ index, function: { arguments: part } }],
      }));
    });
    const mixed = Array.from({ length: 13 }, (_, turn) => deltas.flatMap((each) => each[turn] ?? [])).flat();
    return sse([...mixed.map((delta) => data({ choices: [{ index: 0, delta }] })), data('[DONE]')]);
  };
  const box = await sandbox();
  let run = 0;
  const machines = fc.constantFrom([MAC, CI], [WINDOWS, CI], [LINUX, later(WINDOWS)]);
  await fc.assert(
    fc.asyncProperty(fc.array(lane, { minLength: 1, maxLength: 3 }), machines, (lanes, [from, to]) =>
      expectWrittenBack({ ...STREAMS[0], reply }, [0], (m) => ({ m, lanes }), from, to, box, `run${run++}`),
    ),
    { seed: 7, numRuns: 25, endOnFailure: true },
  );
});

test('signed blocks, and frames with nothing to replace, keep their bytes', async () => {
  const delta = (index, delta) =>
    `event: content_block_delta\ndata: {"type": "content_block_delta", "index": ${index}, "delta": ${delta}}  \n\n`;
  const box = await sandbox();
  let signed;
  for (const [mode, machine] of [
    ['record', LINUX],
    ['replay', CI],
  ]) {
    const m = await visit(box, mode, machine);
    signed ??= { type: 'thinking', thinking: `${m.root} ${m.ids[0]}`, signature: `${m.root}/AA==` };
    const live = sse([
      delta(0, JSON.stringify({ type: 'thinking_delta', thinking: signed.thinking })),
      delta(0, JSON.stringify({ type: 'signature_delta', signature: signed.signature })),
      delta(1, '{"text": "caf\\u00e9 \\/ ", "p": 1.50}'),
      delta(1, `{"text": "\\u00e9 ${m.root}/a", "p": 1e0}`),
      data({ type: 'message_stop' }),
    ]);
    box.upstream.answer = (_, response) => send(response, live);
    const first = user(`${m.root} ${m.ids[0]}`);
    for (const messages of [[first], [first, { role: 'assistant', content: [signed] }, user('Go on')]])
      expect((await ask(m.proxy, { messages }, { path: '/anthropic/v1/messages' })).text).toBe(live.frames.join(''));
  }
});

test('a change to any character outside a slot misses', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Done.')));
  const slots = (m) => [m.root, m.now.toISOString(), m.ids[0], port(m), m.now.toDateString(), m.home, ''];
  const FIXED = ['In ', '/src/a.ts at ', ' GET order ', ' from ', '/cart,12 on ', ' (Not Time) by ', '/.notes. Thanks'];
  const body = (m, fixed) => {
    const text = fixed.map((each, index) => each + slots(m)[index]).join('');
    return chat([system('Be kind'), user(text)]);
  };
  const then = await visit(box, 'record', LINUX);
  await ask(then.proxy, body(then, FIXED));
  const m = await visit(box, 'replay', CI);
  const inserted = fc.constantFrom('', ...'aZTP09 ./\\-_:,%(\n\0é');
  await fc.assert(
    fc.asyncProperty(fc.nat(FIXED.length - 1), fc.nat(30), fc.nat(2), inserted, async (index, offset, length, text) => {
      const at = offset % (FIXED[index].length + 1);
      const changed = FIXED[index].slice(0, at) + text + FIXED[index].slice(at + length);
      // JSON may spell a path's slash as `\/`.
      fc.pre(changed !== FIXED[index] && !/\\(?:\/|$)/.test(changed));
      expect((await ask(m.proxy, body(m, FIXED.with(index, changed)))).outcome).toBe('missed');
    }),
    { seed: 11, numRuns: 600 },
  );
  expect((await ask(m.proxy, body(m, FIXED))).outcome).toBe('replayed');
});

test('two JSON values match only if they are equal', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Done.')));
  const leaf = fc.constantFrom(null, true, 0, 1, '', '1', '1,', 'null', 'a=', '"1:a', ']', '\x01id\x02');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      leaf,
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom('', 'a', 'a=', 'user'), tie('value'), { maxKeys: 2 }),
    ),
  }));
  const sorted = (_, each) =>
    each && typeof each === 'object' && !Array.isArray(each)
      ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1)))
      : each;
  const values = new Set(fc.sample(value, { seed: 3, numRuns: 150 }).map((each) => JSON.stringify(each, sorted)));
  box.upstream.answer = (request, response) => sendJson(response, completion(JSON.stringify(request.json.extra)));
  for (const [mode, order] of [
    ['record', [...values]],
    ['replay', [...values].reverse()],
  ]) {
    const proxy = await box.open(mode);
    for (const json of order) expect((await ask(proxy, chat('Hi', { extra: JSON.parse(json) }))).said).toBe(json);
  }
});

test("a provider's count that equals a bound number stays", async () => {
  const usage = { total_tokens: 4821 };
  const box = await sandbox((_, response) => sendJson(response, completion('job 4821', { usage })));
  for (const mode of ['record', 'replay']) {
    const m = await visit(box, mode, LINUX, { rules });
    const { said, json } = await ask(m.proxy, chat(`job ${job(m)}`));
    expect([said, json.usage]).toEqual([`job ${job(m)}`, usage]);
  }
});

test('a path that is named after the present time is written back', async () => {
  const reading = (file) => ({ text: `Read ${file}`, says: `Reading ${file}` });
  await expectAll('replayed', {
    'a temp folder': (m) => reading(`${m.temp}/job-${+m.now}/a.txt`),
    "the day's log": (m) => reading(`${m.root}/logs/${m.now.toISOString().slice(0, 10)}.log`),
  });
});

test('two paths that are named after one second on one run only still match', async () => {
  const shot = (m, ago) => `${m.root}/shots/${Math.floor(m.now / 1000) - ago}.png`;
  await expectAll('replayed', { shots: (m) => `Compare ${shot(m, 1)} with ${shot(m, m.either(1, 0))}` });
});
