import { expect, test } from 'reprise-proxy/playwright';

async function ask(page, question) {
  await page.goto('/');
  await page.getByLabel('Question').fill(question);
  await page.getByRole('button').click();
  return page.getByRole('status');
}

test('applies a coupon', async ({ page, reprise }) => {
  await expect(await ask(page, 'Apply coupon SAVE10')).toHaveText('You get 10% off.');
  expect(await reprise.trajectory()).toHaveCalledTool('lookup_coupon', { with: { code: 'SAVE10' } });
});

test('refuses an old coupon', async ({ page }) => {
  await expect(await ask(page, 'Apply coupon OLD5')).toHaveText('That coupon is not valid.');
});

test('answers over the API', async ({ request }) => {
  const reply = await request.post('/ask', { data: 'When do you ship?' });
  expect(await reply.text()).toBe('We ship within two days.');
});
