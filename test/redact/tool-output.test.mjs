import { expect, test } from 'vitest';
import { ask, chat, echo } from '../support/chat.mjs';
import { pieces } from '../support/providers.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { everythingIn, madeUp } from '../support/secrets.mjs';
import { ORDINARY, ORDINARY_VARIABLES, SECRETS } from './tool-output.mjs';

test('secrets that tools print are in no file, and replay writes back others', async () => {
  const box = await sandbox(echo);
  for (const [mode, outcome] of Object.entries({ auto: 'recorded', replay: 'replayed' })) {
    const proxy = await box.open(mode);
    for (const { name, around, form } of SECRETS) {
      const text = `${name}\n${around(form(mode + name))}`;
      const reply = await ask(proxy, chat(text));
      expect.soft(reply.outcome === outcome && reply.said, name).toBe(`re: ${text}`);
    }
  }
  const stored = everythingIn(box.cwd);
  const isKept = ({ name, form }) => pieces(form(`auto${name}`), 8).some((it) => it[7] && stored.includes(it));
  expect(SECRETS.filter(isKept).map(({ name }) => name)).toEqual([]);
});

test('ordinary values stay text, so that a change to one misses', async () => {
  const box = await sandbox(echo);
  const proxy = await box.open('auto', { env: ORDINARY_VARIABLES });
  const texts = [...ORDINARY, ...Object.values(ORDINARY_VARIABLES)];
  await ask(proxy, chat(texts.join('\n')));
  const { said } = await ask(await box.open('replay'), chat(texts.join('\n')));
  expect(texts.filter((text) => !everythingIn(box.dir).includes(JSON.stringify(text).slice(1, -1)))).toEqual([]);
  expect(said).not.toContain('REDACTED');
});

test.each([
  ['JDBC_URL', (secret) => `jdbc:postgresql://db/shop?user=ana&password=${secret}`],
  ['ConnectionStrings__Shop', (secret) => `Server=db;Password=${secret};`],
  ['OTEL_EXPORTER_OTLP_HEADERS', (secret) => `team=shop,x-api-key=${secret}`],
  ['SHOP_AUTH', (secret) => `ana:${secret}`],
  ['VAULT_SECRET_ID', (secret) => secret],
])('the secret inside %s is known by itself', async (name, around) => {
  const box = await sandbox(echo);
  const proxy = await box.open('auto', { env: { [name]: around(madeUp(name)) } });
  await ask(proxy, chat(`It is ${madeUp(name)}`));
  await proxy.stop();
  expect(everythingIn(box.dir)).toContain('It is REDACTED__');
});
