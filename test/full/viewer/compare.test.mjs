import { test } from 'vitest';
import { ask, chat, completion, sendJson } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';
import { startUi, textOf, useBrowser } from './browser.mjs';

const visit = useBrowser();

test('two cassettes are compared side by side', async () => {
  const box = await sandbox();
  for (const [cassette, day] of Object.entries({ old: 'Monday', new: 'Friday' })) {
    box.upstream.answer = (_, response) => sendJson(response, completion(`It comes on ${day}. <b>Thanks</b>`));
    const proxy = await box.open('auto', { cassette });
    await ask(proxy, chat('When does it come?'));
    await proxy.stop();
  }
  const page = await visit(`${await startUi(box)}#/conversation?cassette=old`);
  await page.getByRole('link', { name: 'Compare' }).click();
  await page.getByLabel('Compare with').fill('new');
  await page.keyboard.press('Enter');
  await textOf(page.locator('del, ins')).toBe('Monday\nFriday');
  await textOf(page.locator('.compare')).toMatch(/1 different.*<b>Thanks<\/b>/s);
});
