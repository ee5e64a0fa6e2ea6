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
  await page.getByRole('link', { name: 'new', exact: true }).click();
  await textOf(page.locator('.assistant')).toContain('Friday');
});

test('a fork stands beside its original, with recorded tools and learnt noise', async () => {
  const call = { id: 'a', type: 'function', function: { name: 'find_order', arguments: '{}' } };
  const box = await sandbox(({ json: { messages } }, response) =>
    sendJson(response, completion(messages[2] ? `I read: ${messages[2].content}` : { tool_calls: [call] })),
  );
  box.write('cassettes/noise.json', { rules: [{ tool: 'find_order', template: 'took {duration}' }] });
  box.write(
    'agent.mjs',
    `import { tool } from '${new URL('../../../dist/tool.js', import.meta.url)}';
    const messages = [{ role: 'user', content: 'Where is it?' }];
    async function ask() {
      const options = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify({ model: 'gpt-4o', messages }) };
      return (await (await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', options)).json()).choices[0].message;
    }
    messages.push(await ask());
    messages.push({ role: 'tool', tool_call_id: 'a', content: await tool('find_order', async () => 'Shipped, took 3 ms')() });
    await ask();`,
  );
  const [command, env] = [['--', 'node', 'agent.mjs'], { OPENAI_API_KEY: 'none' }];
  await box.reprise(['run', '--mode', 'auto', '--cassette', 'order', ...command], { env });
  await box.reprise(['fork', 'order', '--turn', '3', '--as', 'lost', '--tool-result', 'Lost', ...command], { env });

  const page = await visit(await startUi(box));
  await page.getByText('Learnt noise').click();
  await textOf(page.locator('.noise')).toContain('result of find_order: took {duration}');
  await textOf(page.locator('a.row').first()).toMatch(/fork\s+lost of order.*recorded tools/s);
  await page.locator('a.row').first().click();
  await textOf(page.locator('.turn').nth(1)).toMatch(/recorded tool.*Shipped.*Learnt noise: took/s);
  await page.getByRole('link', { name: 'See it beside the original' }).click();
  await textOf(page.getByRole('region', { name: 'Fork' })).toMatch(/Lost.*Told in place of.*I read: Lost/s);
  const original = page.getByRole('region', { name: 'Original' });
  await textOf(original.locator('.ordinal, .assistant .text')).toBe('3\nI read: Shipped, took 3 ms');
  await original.getByRole('link', { name: '3' }).click();
  await page.locator('.turn[aria-current]').getByRole('link', { name: 'Fork' }).click();
  await textOf(page.locator('.command code')).toBe(
    'reprise fork order --turn 3 --as order-fork-3 --dir cassettes -- node agent.mjs',
  );
});
