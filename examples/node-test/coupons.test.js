import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertToolCalled } from 'reprise-proxy/assert';
import { useReprise } from 'reprise-proxy/node-test';
import { checkout } from './agent.js';

// While the test runs, process.env leads to its cassette, so the agent's own `new OpenAI()` needs no change.
test('applies a coupon', async (t) => {
  const reprise = await useReprise(t);
  assert.equal(await checkout('Apply coupon SAVE10'), 'You get 10% off.');
  assertToolCalled(await reprise.trajectory(), 'lookup_coupon', { with: { code: 'SAVE10' } });
});

for (const code of ['OLD5', 'FREE']) {
  test(`refuses ${code}`, async (t) => {
    await useReprise(t);
    assert.doesNotMatch(await checkout(`Apply coupon ${code}`), /% off/);
  });
}
