import { existsSync } from 'node:fs';
import path from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { assertBaseline, matchers } from '../../../../src/testing/assertions.ts';
import { ControlClient } from '../../../../src/testing/client.ts';
import { ask, chat } from '../../../support/chat.mjs';
import { sandbox } from '../../../support/sandbox.mjs';
import { saying } from './support.mjs';

expect.extend(matchers);
afterEach(() => vi.unstubAllEnvs());

async function project() {
  vi.stubEnv('CI', 'false');
  const box = await sandbox();
  const client = new ControlClient((await box.open('passthrough')).url);
  const answered = async (text) => {
    box.upstream.answer = saying(text);
    const take = await client.open({ cassette: 'refund' });
    await ask(take, chat('Refund it'));
    return take;
  };
  return { box, answered, file: path.join(box.cwd, 'baselines/refund.json') };
}

test('a baseline is written once, then allows other words but no other fact', async () => {
  const { answered, file } = await project();
  const options = { embeddings: 'openai:small' };
  await expect(await answered('I have refunded your $10.')).toMatchBaseline(file);
  const reworded = await answered("Sure! I've refunded your $10.");
  await expect(reworded).toMatchBaseline(file, options);
  await assertBaseline(reworded, file, options);
  await expect(reworded).not.toMatchBaseline(file);
  const changed = await answered('I have refunded your $90.');
  await expect(assertBaseline(changed, file, options)).rejects.toThrow('a number changed: "10" → "90"');
  vi.stubEnv('REPRISE_UPDATE_BASELINES', '1');
  await assertBaseline(changed, file);
  vi.stubEnv('REPRISE_UPDATE_BASELINES', '');
  await expect(changed).toMatchBaseline(file);
});

test("the config's judge decides a baseline's wording", async () => {
  const { box, answered, file } = await project();
  await assertBaseline(await answered('I have refunded your $10.'), file);
  const take = await answered('Your $10 has been refunded.');
  const options = { embeddings: 'openai:small' };
  await expect(take).not.toMatchBaseline(file, options);
  vi.stubEnv('REPRISE_JUDGE', 'openai:big');
  box.upstream.answer = saying(JSON.stringify({ equivalence: { reason: 'The same.', score: 5 } }));
  await expect(take).toMatchBaseline(file, options);
});

test('a miss is not written as a baseline, and does not pass under not', async () => {
  const { box, file } = await project();
  const take = await new ControlClient((await box.open('replay')).url).open({ cassette: 'refund' });
  await ask(take, chat('Refund it'));
  await expect(expect(take).not.toMatchBaseline(file)).rejects.toThrow('missed or failed');
  expect(existsSync(file)).toBe(false);
});

test('CI writes no baseline, and a damaged one is an error', async () => {
  const { box, answered, file } = await project();
  const take = await answered('Done');
  vi.stubEnv('CI', 'true');
  await expect(assertBaseline(take, file)).rejects.toThrow('CI writes none');
  expect(existsSync(file)).toBe(false);
  await expect(assertBaseline(take, box.write('bad.json', '{}'))).rejects.toThrow('is not a baseline');
});

test("a baseline's own embeddings are no part of the trajectory or of a diff, but the agent's are", async () => {
  const { box, answered, file } = await project();
  await assertBaseline(await answered('I have refunded your $10.'), file);
  const client = new ControlClient((await box.open('auto')).url);
  box.upstream.answer = saying("Sure! I've refunded your $10.");
  for (const cassette of ['plain', 'checked', 'embeds']) {
    const take = await client.open({ cassette });
    await ask(take, chat('Refund it'));
    if (cassette === 'checked') await assertBaseline(take, file, { embeddings: 'openai:small' });
    if (cassette === 'embeds') {
      const body = JSON.stringify({ model: 'small', input: ['a', 'b'] });
      await (await fetch(`${take.baseUrl('openai')}/embeddings`, { method: 'POST', body })).text();
    }
    expect((await take.trajectory()).turns).toHaveLength(cassette === 'embeds' ? 2 : 1);
    await take.close('passed');
  }
  expect(await box.reprise(['diff', 'plain', 'checked'])).toMatchObject({ code: 0 });
  expect(await box.reprise(['diff', 'plain', 'embeds'])).toMatchObject({ code: 1 });
  expect(JSON.stringify(box.upstream.seen.map(({ headers }) => headers))).not.toContain('x-reprise');
});
