// Speed is not timed here. What gives it is checked: the page holds and fetches only what is near the screen.
import { expect, test } from 'vitest';
import { assistant, chat, completion, user } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';
import { countOf, startUi, textOf, useBrowser } from './browser.mjs';

const visit = useBrowser();

const exchange = (number, messages) => ({
  id: number.toString(16).padStart(8, '0'),
  recordedAt: new Date(Date.UTC(2026, 0, 1, 0, 0, number)).toISOString().replace('Z', '+00:00'),
  takeAgeMs: number * 1000,
  request: { method: 'POST', route: 'openai', path: '/v1/chat/completions', form: 'json', body: chat(messages) },
  reply: {
    status: 200,
    headers: { 'content-type': 'application/json' },
    framing: 'whole',
    ms: '500',
    frames: [JSON.stringify(completion(`Answer ${number}.`))],
  },
});

const isInSight = (locator) =>
  expect.poll(
    () =>
      locator.evaluate((element) => Math.abs(element.getBoundingClientRect().top - innerHeight / 2) < innerHeight / 2),
    { timeout: 20_000 },
  );

test('10,000 recordings open, and scroll to the last', async () => {
  const box = await sandbox();
  for (let number = 1; number <= 10_000; number++) {
    const name = `cassettes/many/q${String(number).padStart(5, '0')}.json`;
    box.write(name, { format: 1, exchanges: [exchange(number, `Question ${number}.`)] });
  }
  const page = await visit(await startUi(box));
  const pages = [];
  page.on('request', (request) => request.url().includes('api/trajectories') && pages.push(request.url()));
  await page.getByRole('link', { name: '10,000 trajectories' }).click();
  await page.getByText('Question 1.').waitFor();
  await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
  await isInSight(page.getByText('Question 10000.')).toBe(true);
  await countOf(page.locator('a.row')).toBeLessThan(300);
  expect(pages.length).toBeLessThan(10);
  await page.getByText('Question 10000.').click();
  await textOf(page.locator('.turn')).toContain('Answer 10000.');
});

test('a trajectory of 1,000 turns opens at any turn, and scrolls to the last', async () => {
  const box = await sandbox();
  const exchanges = [exchange(1, 'Question 1.')];
  for (let number = 2; number <= 1000; number++) {
    const before = { $same: exchanges.at(-1).id, items: [0, number * 2 - 3] };
    exchanges.push(exchange(number, [before, assistant(`Answer ${number - 1}.`), user(`Question ${number}.`)]));
  }
  box.write('cassettes/long/long.json', { format: 1, exchanges });
  const page = await visit(`${await startUi(box)}#/conversation?cassette=long&id=${exchanges[699].id}`);
  await isInSight(page.getByText('Answer 700.')).toBe(true);
  await page.keyboard.press('j');
  await textOf(page.locator('.turn:focus')).toContain('Answer 701.');
  await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
  await page.getByText('Answer 1000.').waitFor();
  await countOf(page.locator('.turn')).toBeLessThan(100);

  await page.getByRole('link', { name: 'Timeline' }).click();
  await textOf(page.locator('.chart')).toContain('Turn 1000');
  await countOf(page.locator('a.row')).toBeLessThan(300);

  await page.locator('a.row').nth(40).click();
  await textOf(page.locator('.turn:focus')).toContain('Answer 41.');
  const left = page.locator('.turn', { hasText: 'Answer 52.' });
  await left.scrollIntoViewIfNeeded();
  const { y } = await left.boundingBox();
  await page.keyboard.press('4');
  await page.getByText('No runs yet').waitFor();
  await page.goBack();
  await expect.poll(async () => Math.abs((await left.boundingBox()).y - y)).toBeLessThan(2);
});

test('a huge text is shown a stretch at a time', async () => {
  const box = await sandbox();
  box.write('cassettes/big/a.json', { format: 1, exchanges: [exchange(0, `${'word '.repeat(60_000)}end`)] });
  const page = await visit(`${await startUi(box)}#/conversation?cassette=big`);
  await page.getByRole('button', { name: 'Show more of 300,003 characters' }).click();
  await page.getByRole('button', { name: 'Show all 300,003 characters' }).click();
  await textOf(page.locator('.said.user .text')).toMatch(/ end\s*Show less$/);
});
