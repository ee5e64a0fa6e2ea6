import { once } from 'node:events';
import { expect, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { Latch } from '../../../src/core/latch.ts';
import { RunStore } from '../../../src/history/run-store.ts';
import { ask, chat, echo, sendJson } from '../../support/chat.mjs';
import { PASSWORD, startRedis } from '../../support/redis.mjs';
import { sandbox } from '../../support/sandbox.mjs';
import { madeUp } from '../../support/secrets.mjs';
import { countOf, FAR_HOST, startUi, textOf, useBrowser } from './browser.mjs';
import { recordedShop, replayOnce, reworded } from './shop.mjs';

const visit = useBrowser();

async function watch(proxy, options) {
  const page = await visit(`${proxy.url}/_reprise/#/live`, options);
  await page.getByText('Waiting for traffic').waitFor();
  return page;
}

test('beyond loopback, a wrong token is explained and the right one opens the viewer', async () => {
  const token = madeUp('viewer');
  // This spelling of 127.0.0.1 does not count as loopback, and yet no other machine can connect.
  const proxy = await (await sandbox(echo)).open('replay', { host: '127.1', token });
  const home = `http://${FAR_HOST}:${new URL(proxy.url).port}/_reprise/`;
  const page = await visit(`${home}?token=wrong`);
  await textOf(page.locator('h1 + p')).toMatch(/^The token is missing or wrong/);
  await page.goto(`${home}?token=${token}#/live`);
  await page.getByText('Waiting for traffic').waitFor();
  expect(page.url()).toBe(`${home}#/live`);
  await ask(proxy, chat('Hello'));
  await page.locator('a.row').click();
  await textOf(page.getByRole('alert')).toContain('has no recording for POST /openai/v1/chat/completions');
  await page.getByRole('link', { name: 'Why it missed' }).click();
  await textOf(page.locator('.cause:focus')).toContain('The cassette has no recordings');
});

test('a recording in Redis opens from its row', async () => {
  const [box, redis] = [await sandbox(echo), await startRedis()];
  const proxy = await box.serve('auto', ['--store', redis.url, '--cassette', 'My tests']);
  const page = await watch(proxy);
  await ask(proxy, chat('Hello'));
  await page.locator('a.row', { hasText: 'recorded' }).click();
  await page.getByRole('link', { name: 'My tests' }).click();
  await textOf(page.locator('.conversation .turn')).toContain('re: Hello');
  await page.keyboard.press('1');
  await textOf(page.locator('a.row')).toContain('my-tests');
  expect(await page.content()).not.toContain(PASSWORD);
});

test('MCP calls and socket messages have rows, in flight and after', async () => {
  const answered = new Latch();
  const box = await sandbox(async ({ json }, response) => {
    await answered.opened;
    sendJson(response, { jsonrpc: '2.0', id: json.id, result: { content: [{ type: 'text', text: 'A teapot' }] } });
  });
  new WebSocketServer({ server: box.upstream.server }).on('connection', (socket) =>
    socket.on('message', (text) => answered.opened.then(() => socket.send(`re: ${text}`))),
  );
  const proxy = await box.open('auto', { upstream: { shop: `${box.upstream.url}/mcp`, feed: box.upstream.url } });
  const page = await watch(proxy);
  const message = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'get_order', arguments: {} } };
  const call = ask(proxy, message, { path: '/mcp/shop', headers: { accept: 'application/json, text/event-stream' } });
  const socket = new WebSocket(`${proxy.url.replace('http', 'ws')}/feed/prices`);
  await once(socket, 'open');
  socket.send('tea');
  const rows = (text) => page.locator('a.row', { hasText: text });
  await textOf(rows('get_order')).toContain('in flight');
  await textOf(rows('/feed/prices')).toContain('in flight');
  await rows('get_order').click();
  await textOf(page.locator('.heading')).toContain('in flight');
  answered.open();
  await Promise.all([call, once(socket, 'message')]);
  socket.close();
  await textOf(page.locator('main')).toMatch(/recorded.*A teapot/s);
  await page.goBack();
  await textOf(rows('get_order')).toContain('A teapot');
  await textOf(rows('re: tea')).toContain('recorded');
  await countOf(rows('in flight')).toBe(0);
  await rows('re: tea').click();
  await textOf(page.locator('.frame')).toContain('re: tea');
});

test('the list follows what the proxy keeps, through Back and a restart', async () => {
  const box = await sandbox(echo);
  const proxy = await box.open('replay');
  const page = await watch(proxy, { viewport: { width: 700, height: 600 } });
  for (let number = 1; number <= 210; number++) await ask(proxy, chat(`Question ${number}.`));
  await textOf(page.locator('.heading')).toContain('The latest 200 of 210 exchanges');
  await page.getByRole('button', { name: 'Pause' }).click();
  const row = page.locator('a.row[href$="number=130"]');
  await row.scrollIntoViewIfNeeded();
  const { y } = await row.boundingBox();
  await row.click();
  await textOf(page.locator('.turn')).toContain('Question 130.');
  await page.goBack();
  await countOf(row.and(page.locator(':focus'))).toBe(1);
  await expect.poll(async () => (await row.boundingBox()).y).toBe(y);
  const padding = await page.evaluate(() => getComputedStyle(document.documentElement).scrollPaddingTop);
  expect((await page.locator('.top').boundingBox()).height).toBeLessThan(Number.parseFloat(padding));

  await proxy.stop();
  await textOf(page.locator('.top')).toContain('not connected');
  await page.keyboard.press('1');
  await textOf(page.getByRole('alert')).toContain('does not answer');
  const next = await box.open('record', { port: Number(new URL(proxy.url).port) });
  await page.getByText('Nothing is recorded yet').waitFor();
  await textOf(page.locator('.top')).toContain('record mode');
  await ask(next, chat('Hello'));
  await page.keyboard.press('2');
  await textOf(page.locator('a.row').first()).toContain('no longer kept');
  expect(await page.locator('a.row[href]').count()).toBe(0);
  await page.getByRole('button', { name: 'Resume' }).click();
  await textOf(page.locator('a.row[href]')).toContain('re: Hello');
  await page.setViewportSize({ width: 360, height: 640 });
  expect((await page.locator('.top').boundingBox()).height).toBeLessThan(90);
});

test("a run's page follows it to its end, and shows its gates and that nothing came", async () => {
  const box = await sandbox(echo);
  const { child, done } = box.start(['run', '--', 'node', '-e', 'process.stdin.resume()']);
  const page = await visit(`${await startUi(box)}#/runs`);
  await page.locator('a.row', { hasText: 'running' }).click();
  await textOf(page.locator('.notice')).toContain('going on');
  child.stdin.end();
  await done;
  await textOf(page.locator('main')).toMatch(/passed.*No request reached Reprise/s);

  const store = new RunStore(box.cwd);
  const gate = { name: 'shadow', ok: false, summary: 'gpt-5-mini did worse', details: 'agreement  12 of 20' };
  store.write({ ...store.find('latest'), status: 'failed', exitCode: 3, gates: [gate], errors: [gate.summary] });
  await page.reload();
  await textOf(page.getByRole('region', { name: 'shadow' })).toMatch(/failed.*did worse.*12 of 20/s);
  expect(await page.getByRole('alert').count()).toBe(0);
  await page.keyboard.press('4');
  await textOf(page.locator('a.row')).toMatch(/no requests.*exit 3/s);
});

test("an earlier run's miss is not called the last one's, and leaves the list once it is accepted", async () => {
  const box = await recordedShop();
  await replayOnce(box, reworded());
  const page = await visit(`${await startUi(box)}#/misses`);
  await textOf(page.locator('.heading')).toContain('1 miss with 1 cause, in the last run');
  await box.reprise(['run', '--', 'node', '-e', '']);
  await textOf(page.locator('main')).toContain('not from the last run');
  await box.reprise(['accept', '1']);
  await textOf(page.locator('main')).toMatch(/Accepted or recorded since: 1 miss.*Nothing is left to mend/s);
});
