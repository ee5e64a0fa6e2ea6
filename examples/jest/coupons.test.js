const { useReprise } = require('reprise-proxy/jest');
const { checkout } = require('./agent.js');

// While the test runs, process.env leads to its cassette, so the agent's own `new OpenAI()` needs no change.
test('applies a coupon', async () => {
  const reprise = await useReprise();
  expect(await checkout('Apply coupon SAVE10')).toBe('You get 10% off.');
  expect(await reprise.trajectory()).toHaveCalledTool('lookup_coupon', { with: { code: 'SAVE10' } });
});

test.each(['OLD5', 'FREE'])('refuses %s', async (code) => {
  await useReprise();
  expect(await checkout(`Apply coupon ${code}`)).not.toContain('% off');
});
