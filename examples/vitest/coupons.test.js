import { test } from 'reprise-proxy/vitest';
import { expect } from 'vitest';
import { checkout } from './agent.js';

// Every test has a cassette. One that asks for the fixture can also look into it.
test('applies a coupon', async ({ reprise }) => {
  expect(await checkout('Apply coupon SAVE10')).toBe('You get 10% off.');
  expect(await reprise.trajectory()).toHaveCalledTool('lookup_coupon', { with: { code: 'SAVE10' } });
});

test.for(['OLD5', 'FREE'])('refuses %s', async (code) => {
  expect(await checkout(`Apply coupon ${code}`)).not.toContain('% off');
});
