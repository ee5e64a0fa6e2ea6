import { expect, test } from 'vitest';
import { ask, assistant, CHAT, chat, completion, echo, sendJson, system, user } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';
import { madeUp } from '../../support/secrets.mjs';
import { api, get, PNG, picture, startUi } from './support.mjs';

const tool = (description) => ({ type: 'function', function: { name: 'look', description, parameters: {} } });
const ok = (_, response) => sendJson(response, completion('Seen.'));

async function recorded(answer, requests) {
  const box = await sandbox(answer);
  const proxy = await box.open('auto');
  for (const [body, path] of requests) expect((await ask(proxy, body, { path })).outcome).toBe('recorded');
  await proxy.stop();
  return box;
}

test('reprise ui lists, pages and searches cassettes, names damage, and is no proxy', async () => {
  const box = await recorded(echo, [
    [chat('Where is the (blue) Parcel?'), `/c/shop%2Fparcels${CHAT}`],
    [chat('Hello'), `/c/greeting${CHAT}`],
  ]);
  box.write('cassettes/greeting/broken.json', '{');
  const [before, ui] = [box.files(), await startUi(box)];
  expect(await api(ui, 'info')).toMatchObject({ isLive: false, dir: 'cassettes' });
  expect(await api(ui, 'cassettes', { offset: 1, limit: 1 })).toMatchObject({
    total: 2,
    items: [{ name: 'shop/parcels', exchanges: 1, tokens: 18, models: ['gpt-4o'] }],
  });
  expect((await api(ui, 'trajectories', { cassette: 'greeting' })).items).toMatchObject([
    { file: 'broken.json', damaged: [expect.stringContaining('not valid JSON')] },
    { title: 'Hello', damaged: [] },
  ]);
  expect(await api(ui, 'turns', { cassette: 'greeting' })).toMatchObject({
    turns: [{}],
    damaged: [expect.any(String)],
  });

  const { hits } = await api(ui, 'search', { q: '(BLUE)' });
  expect(hits).toMatchObject([{ in: 'text', before: 'Where is the ', match: '(blue)', after: ' Parcel?' }]);
  const { cassette, file, id } = hits[0];
  expect((await api(ui, 'raw', { cassette, file, id })).reply.frames.join('')).toContain('re: Where is');
  expect((await api(ui, 'search', { q: 'parcels' })).hits).toMatchObject([{ in: 'name', cassette: 'shop/parcels' }]);

  await expect(api(ui, 'traffic')).rejects.toThrow('404 Live traffic is at');
  await expect(api(ui, 'cassettes', { limit: '-1' })).rejects.toThrow('400 "limit" must be a whole number.');
  expect((await ask(ui, chat('New'))).status).toBe(405);
  ui.child.kill('SIGINT');
  expect((await ui.done).code).toBe(0);
  expect([box.files(), box.upstream.seen.length]).toEqual([before, 2]);
});

test('a turn holds only what is new: messages, tools and images', async () => {
  const first = [system('Be brief.'), user([{ type: 'text', text: 'Look' }, picture(`data:image/png;base64,${PNG}`)])];
  const second = [...first, assistant('Seen.'), user('Again')];
  const third = [...second, assistant('Seen.'), user('More')];
  const box = await recorded(ok, [
    [chat(first, { tools: [tool('Looks')] })],
    [chat(second, { tools: [tool('Looks')] })],
    [chat(third, { tools: [tool('Looks closely')] })],
    [chat('Something else')],
  ]);
  const proxy = await box.open('replay');
  const { turns, toolSets } = await api(proxy, 'turns', { cassette: 'default' });
  expect(turns.map(({ sent }) => sent.map(({ text }) => text))).toEqual([
    ['Be brief.', 'Look\n[image_url: image/png, 70 bytes]'],
    ['Again'],
    ['More'],
    ['Something else'],
  ]);
  expect(turns.map(({ conversation, follows }) => `${conversation} ${follows ?? '-'}`)).toEqual([
    '0 -',
    '0 0',
    '0 1',
    '1 -',
  ]);
  expect(turns.map(({ tools }) => toolSets[tools]?.[0].description)).toEqual([
    'Looks',
    undefined,
    'Looks closely',
    undefined,
  ]);
  expect(turns.map(({ images }) => images?.sent.length)).toEqual([1, undefined, undefined, undefined]);
  expect(turns[1].contextChars).toBeGreaterThan(turns[0].contextChars);
  const image = await get(proxy, turns[0].images.sent[0].url);
  expect([image.headers['content-type'], image.bytes.toString('base64')]).toEqual(['image/png', PNG]);
});

test('images are found in each dialect, and served only if their bytes are of a safe type', async () => {
  const svg = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg"/>').toString('base64');
  const blocks = [
    { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PNG } },
    { inlineData: { mimeType: 'image/png', data: PNG } },
    { image: { format: 'png', source: { bytes: PNG } } },
    { type: 'input_image', image_url: `data:image/png;base64,${PNG}` },
    picture(`data:image/svg+xml;base64,${svg}`),
    picture(`data:image/png;base64,${svg}`),
    picture('https://example.com/cat.png'),
  ];
  const proxy = await (await recorded(ok, [[chat([user(blocks)])]])).open('replay');
  const { sent } = (await api(proxy, 'turns', { cassette: 'default' })).turns[0].images;
  expect(sent.map(({ url }) => !!url)).toEqual([true, true, true, true, false, false, false]);
  expect(sent.at(-1)).toEqual({ link: 'https://example.com/cat.png' });
});

test('MCP calls come between the turns, and the first token is the first frame with content', async () => {
  const box = await sandbox(ok);
  const delta = (content, finish_reason) =>
    `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content }, finish_reason }] })}\n\n`;
  const exchange = (id, second, request, reply) => ({
    ...{ id, recordedAt: `2026-01-01T00:00:0${second}.000+00:00`, takeAgeMs: 0 },
    ...{ request: { form: 'json', ...request }, reply: { status: 200, headers: {}, ...reply } },
  });
  const turn = (id, second, messages) =>
    exchange(
      id,
      second,
      { method: 'POST', route: 'openai', path: '/v1/chat/completions', body: chat(messages) },
      { framing: 'sse', ms: '5 40 100 0', frames: [delta(''), delta('Hi'), delta('!', 'stop'), 'data: [DONE]\n\n'] },
    );
  const call = exchange(
    'cccc',
    2,
    {
      method: 'MCP',
      route: 'notes',
      path: '/tools/call/read',
      body: { method: 'tools/call', params: { name: 'read' } },
    },
    { framing: 'lines', ms: '7', frames: ['{"result":{"content":[{"type":"text","text":"A note"}]}}\n'] },
  );
  const talk = [turn('aaaa', 1, 'Go'), turn('bbbb', 3, [user('Go'), assistant('Hi!'), user('On')])];
  box.write('cassettes/both/talk.json', { format: 1, exchanges: talk });
  box.write('cassettes/both/mcp.json', { format: 1, exchanges: [call] });
  expect(await api(await box.open('replay'), 'turns', { cassette: 'both' })).toMatchObject({
    damaged: [],
    turns: [{ kind: 'model', firstTokenMs: 45, ms: 145 }, { kind: 'mcp', file: 'mcp.json' }, { follows: 0 }],
  });
});

test('a secret that was not known at recording is neither shown nor found', async () => {
  const secret = madeUp('late', 24);
  const box = await recorded(echo, [
    [chat([user(`One two three four five six seven eight nine ten. Use ${secret}`)], { tools: [tool(secret)] })],
  ]);
  expect(Object.values(box.files())[0]).toContain(secret);
  const proxy = await box.open('replay', { env: { SHOP_API_KEY: secret } });
  const whole = await api(proxy, 'turns', { cassette: 'default' });
  const { file, id } = whole.turns[0];
  const raw = await api(proxy, 'raw', { cassette: 'default', file, id });
  for (const shown of [whole, raw, await api(proxy, 'search', { q: 'Use ' })]) {
    expect(JSON.stringify(shown)).not.toContain(secret);
    expect(JSON.stringify(shown)).toContain('REDACTED__SHOP_API_KEY__');
  }
  expect((await api(proxy, 'search', { q: secret.slice(4, 14) })).hits).toEqual([]);
});

test('a search goes on where it left off, until every file is searched', async () => {
  const box = await recorded(echo, [[chat('needle')]]);
  const [text] = Object.values(box.files());
  for (let n = 0; n < 120; n++) box.write(`cassettes/many/${n}.json`, text);
  const proxy = await box.open('replay');
  const files = [];
  for (let from = 0; from !== undefined; ) {
    const { hits, next } = await api(proxy, 'search', { q: 'needle', from });
    files.push(...hits.filter((hit) => hit.in === 'text').map(({ file }) => file));
    from = next;
  }
  expect([files.length, new Set(files).size]).toEqual([121, 121]);
});

test('the page and its files are served, and the root of reprise ui leads there', async () => {
  const ui = await startUi(await sandbox(echo));
  expect((await fetch(ui.url)).url).toBe(`${ui.url}/_reprise/`);
  for (const [name, type] of Object.entries({ '': 'html', 'app.js': 'javascript', 'app.css': 'css' }))
    expect(await get(ui, name)).toMatchObject({
      status: 200,
      headers: { 'content-type': `text/${type}; charset=utf-8` },
    });
});
