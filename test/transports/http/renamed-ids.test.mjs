import { expect, onTestFinished, test, vi } from 'vitest';
import { ControlClient } from '../../../src/testing/client.ts';
import { ask, sendJson } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

/** One take makes a file. After each pause, in minutes, some other take closes and a third asks for that file. */
async function recordTwice(pauses, { staysOpen }) {
  let made = 0;
  const box = await sandbox(({ method }, response) =>
    sendJson(response, method === 'POST' ? { id: `file-Abc12345678${made++}` } : { status: 'processed' }),
  );
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  let report;
  for (const _ of ['first', 'again']) {
    const control = new ControlClient((await box.open('record')).url);
    const maker = await control.open({ cassette: 'maker' });
    const { id } = (await ask(maker, { purpose: 'batch' }, { path: '/openai/v1/files' })).json;
    if (!staysOpen) await maker.close();
    for (const [index, minutes] of pauses.entries()) {
      vi.setSystemTime(Date.now() + minutes * 60_000);
      await (await control.open({ cassette: 'other' })).close();
      const reader = await control.open({ cassette: `reader-${index}` });
      await ask(reader, undefined, { method: 'GET', path: `/openai/v1/files/${id}` });
      report = await reader.close();
    }
  }
  return report;
}

test.for([
  ['is known soon after its take', [50], false, 1],
  ['is known while requests quote it', [50, 50], false, 1],
  ['is known while its take is open', [500], true, 1],
  ['is forgotten an hour after its take', [70], false, 0],
])('the new id of a reply that came out as before %s', async ([, pauses, staysOpen, unchanged]) => {
  expect(await recordTwice(pauses, { staysOpen })).toMatchObject({ counts: { recorded: 1 }, unchanged });
});
