import { expect, test } from 'vitest';
import { ask, chat, completion, sendJson, system, user } from '../../support/chat.mjs';
import { sandbox, startUpstream } from '../../support/sandbox.mjs';
import { countOf, startUi, textOf, useBrowser } from './browser.mjs';
import { CASSETTE, opening, recordedShop, replayOnce, reworded, runAgent, shop } from './shop.mjs';

const visit = useBrowser();
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

test('a cassette reads as a conversation, with its frames, its timeline and a search', async () => {
  const page = await visit(await startUi(await recordedShop()));
  await page.getByRole('link', { name: 'refunds-a-broken-teapot' }).click();
  const turns = page.locator('.turn');
  await textOf(turns.first()).toMatch(/System prompt.*3 tools.*arrived in pieces.*I should see what was ordered/s);
  await textOf(turns.first().locator('.call')).toMatch(/get_order.*"order": 1042.*blue teapot/s);
  await textOf(turns.nth(1)).toMatch(/MCP.*shop.*get_order.*blue teapot/s);
  await textOf(turns.nth(2)).not.toContain('blue teapot');
  await page.getByText('3 tools').click();
  await textOf(turns.first()).toContain('Look up an order by its number');

  await turns.nth(6).getByRole('link', { name: 'Raw' }).click();
  await page.reload();
  await textOf(page.getByRole('dialog')).toMatch(/turn 7.*I have refunded.*data: \[DONE\]/s);
  await page.keyboard.press('Escape');
  await page.getByRole('link', { name: 'Timeline' }).click();
  await textOf(page.locator('.waterfall')).toMatch(/First token.*gpt-4o.*get_order.*gpt-4o.*search_policy/s);
  const heights = await page.locator('.bars i').evaluateAll((bars) => bars.map((bar) => bar.offsetHeight));
  expect(new Set(heights).size).toBe(4);
  expect(heights).toEqual(heights.toSorted((a, b) => a - b));

  await page.keyboard.press('/');
  await page.keyboard.type('NO NEED to send');
  await page.locator('mark', { hasText: 'no need to send' }).first().click();
  await textOf(page.locator('.turn[aria-current]')).toMatch(/"refunded": 34.5.*I have refunded/s);

  // These words are two folds deep.
  await page.keyboard.press('/');
  await page.keyboard.type('order by its\n');
  await textOf(page.locator('.turn[aria-current] mark')).toBe('order by its');
  await page.goBack();
  await textOf(page.locator('.heading')).toContain('Found in 1 turn.');
});

test('the keyboard reaches a turn and its frames, and the theme is remembered', async () => {
  const page = await visit(await startUi(await recordedShop()), { colorScheme: 'dark' });
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await page.locator('a.row').waitFor();
  await press('j', 'Enter');
  await countOf(page.locator('.turn')).toBe(7);
  await press('j', 'j', 'j', 'k', 'r');
  await textOf(page.getByRole('dialog')).toContain('Raw frames of turn 2');

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await background();
  await press('Escape', 't');
  const light = await background();
  expect(light).not.toBe(dark);
  await page.reload();
  expect(await background()).toBe(light);
});

test('traffic shows as it passes, and a miss beside its nearest recording', async () => {
  const proxy = await (await recordedShop()).serve('replay', ['--cassette', CASSETTE]);
  const page = await visit('about:blank', { origin: proxy.url });
  await Promise.all([page.waitForResponse(/api\/events/), page.goto(`${proxy.url}/_reprise/#/live`)]);
  await ask(proxy, reworded());
  await runAgent(proxy);
  await textOf(page.locator('a.row .badge')).toBe(`${'replayed\n'.repeat(7)}missed`);

  await page.locator('a.row').last().click();
  await page.getByRole('link', { name: 'Why it missed' }).click();
  await textOf(page.locator('.before')).toBe('Look up an order by its number');
  await textOf(page.locator('.after ins')).toMatch(/^invoice ?$/);
  await page.locator('.remedy', { hasText: 'accept' }).getByRole('button').click();
  await expect
    .poll(() => page.evaluate(() => navigator.clipboard.readText()))
    .toMatch(/^reprise accept [0-9a-f]{6}-1$/);
  await page.getByRole('link', { name: 'turn 1' }).click();
  await textOf(page.locator('.turn[aria-current]')).toContain('arrived in pieces');
});

test('the history shows trends, a test that flaps, and why a run failed', async () => {
  const box = await recordedShop();
  for (const request of [opening(), reworded(), opening(), reworded()]) await replayOnce(box, request);
  const page = await visit(`${await startUi(box)}#/runs`);
  await textOf(page.locator('a.row .badge')).toBe('failed\npassed\nfailed\npassed');
  await textOf(page.getByRole('region', { name: 'Flapping tests' })).toMatch(/teapot node agent.mjs\s+3 flips/);
  await countOf(page.getByRole('region', { name: 'Misses' }).locator('.bars a')).toBe(4);
  await page.locator('a.row').first().click();
  await textOf(page.locator('.after')).toContain('invoice number');
  await page.getByRole('link', { name: CASSETTE }).click();
  await countOf(page.locator('.turn')).toBe(7);
});

test('an empty view says what to do next', async () => {
  const url = await startUi(await shop());
  const page = await visit(url);
  for (const [view, advice] of [
    ['cassettes', /Nothing is recorded yet.*reprise run/s],
    ['live', /No proxy is running.*reprise serve/s],
    ['misses', /No run yet.*--mode replay/s],
    ['runs', /No runs yet.*reprise run/s],
    ['search?q=tea', /Nothing matches/],
    ['constructor', /no such view/],
  ]) {
    await page.goto(`${url}#/${view}`);
    await textOf(page.locator('.empty')).toMatch(advice);
  }
});

test('markup in a prompt, a tool name or a cassette name is text, and only recorded images load', async () => {
  const markup = '<img src=x onerror=ran=1><script>ran=1';
  const call = { id: 'a', function: { name: markup, arguments: JSON.stringify({ markup }) } };
  const box = await sandbox((_, response) => sendJson(response, completion({ content: markup, tool_calls: [call] })));
  const image = (url) => ({ type: 'image_url', image_url: { url } });
  const images = [image(`data:image/png;base64,${PIXEL}`), image(`${box.upstream.url}/linked.png`)];
  const request = (description) =>
    chat([system(markup), user([{ type: 'text', text: markup }, ...images])], {
      model: markup,
      tools: [{ type: 'function', function: { name: markup, description } }],
    });
  await ask(await box.open('auto', { cassette: markup }), request('plain'));
  const proxy = await box.open('replay', { cassette: markup });
  await ask(proxy, request(markup));
  // Reprise cleans the names of its own folders. This one is made by hand.
  box.write(`cassettes/${markup}/${markup}.json`, Object.values(box.files())[0]);

  const url = `${proxy.url}/_reprise/`;
  // Without the policy, as the page must not depend on it.
  const page = await visit(url, { bypassCSP: true });
  const showsText = async (...selectors) => {
    for (const selector of selectors) await textOf(page.locator(selector)).toContain(markup);
    expect(await page.locator('body script, [onerror]').count()).toBe(0);
  };
  await showsText('a.row b', 'a.row .badge');
  await page.locator('a.row', { hasNot: page.locator('b', { hasText: markup }) }).click();
  await showsText('.user', '.assistant', '.tool-name', '.call .text', 'summary', '.waterfall');
  await expect.poll(() => page.locator('img').evaluateAll((all) => all.map((each) => each.naturalWidth))).toEqual([1]);
  await textOf(page.locator('.images')).toContain('linked.png');
  await page.getByRole('link', { name: 'Raw' }).click();
  await showsText('.frame');
  await page.goto(`${url}#/misses`);
  await showsText('.cause .facts', '.place', '.after');
  await page.goto(`${url}#/search?q=${encodeURIComponent(markup)}`);
  await showsText('h1', 'mark');
  await page.goto(`${url}#/conversation?cassette=${encodeURIComponent(markup)}`);
  await showsText('h1', '.tool-name');
  expect(await page.evaluate(() => globalThis.ran)).toBeUndefined();
});

test('a page of another origin reads nothing', async () => {
  const box = await recordedShop();
  const url = `${(await box.open('replay')).url}/_reprise/`;
  const other = await startUpstream((_, response) => response.setHeader('content-type', 'text/html').end('<p>Other'));
  const attempts = async (base) => {
    const outcome = (promise) =>
      promise.then(
        () => 'read',
        () => 'refused',
      );
    const events = new EventSource(`${base}api/events`);
    const opened = outcome(new Promise((onopen, onerror) => Object.assign(events, { onopen, onerror })));
    const turns = `${base}api/turns?cassette=support/refunds-a-broken-teapot`;
    const fetched = (mode) => outcome(fetch(turns, { mode }).then(async (reply) => (await reply.json()).turns.length));
    return [await fetched('cors'), await fetched('no-cors'), await opened];
  };
  expect(await (await visit(url)).evaluate(attempts, url)).toEqual(['read', 'read', 'read']);

  const page = await visit(other.url, { isForeign: true });
  for (const base of [url, await startUi(box)]) {
    expect(await page.evaluate(attempts, base)).toEqual(['refused', 'refused', 'refused']);
    await page.setContent(`<iframe src="${base}"></iframe>`);
    expect(await page.frames()[1].content()).not.toContain('app.js');
  }
});
