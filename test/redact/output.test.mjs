import { expect, test } from 'vitest';
import { saying } from '../support/agent.mjs';
import { ask, CHAT, chat, echo, sendJson } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { everythingIn, madeUp } from '../support/secrets.mjs';

const SECRET = madeUp('secret');

test.each(['text', 'json'])('%s logs, misses, errors and journals hold no secret', async (format) => {
  const box = await sandbox((request, response) =>
    request.url.includes('refused') ? sendJson(response, { error: `Bad key ${SECRET}` }, 401) : echo(request, response),
  );
  const headers = { 'x-api-key': SECRET };
  let output = '';
  for (const mode of ['auto', 'replay']) {
    const proxy = await box.serve(mode, ['--log-format', format, '--log-level', 'debug']);
    for (const path of [CHAT, `/openai/refused/${SECRET}?q=${SECRET}&key=${SECRET}`, `/nowhere/${SECRET}`]) {
      const { text, outcome } = await ask(proxy, chat(`${mode} ${SECRET}`), { path, headers });
      if (outcome === 'missed' || outcome === 'failed') output += text;
      output += everythingIn(box.cwd);
    }
    output += JSON.stringify(await (await fetch(`${proxy.url}/_reprise/report`)).json());
    output += (await proxy.stop()).stderr + everythingIn(box.cwd);
  }
  expect(output).toContain('misses.json');
  expect(output).not.toContain(SECRET.slice(0, 12));
});

test('a request that is refused unread is logged without its key', async () => {
  const box = await sandbox(echo);
  const proxy = await box.open('replay', { maxBodyMb: 0.001 });
  const path = `/openai/${SECRET}?key=${SECRET}`;
  const { text } = await ask(proxy, chat('x'.repeat(2000)), { path, headers: { 'x-api-key': SECRET } });
  expect(text + JSON.stringify(await proxy.stop())).not.toContain(SECRET);
});

test('the command that a miss advises holds no secret', async () => {
  const box = await sandbox(echo);
  box.write('agent.mjs', saying('Hi').at(-1));
  const flags = ['--mode=replay', '--token', 'short', '--upstream', `own=http://ana:${SECRET}@127.0.0.1:1`];
  const { stderr } = await box.reprise(['run', ...flags, '--', 'node', 'agent.mjs', `--key=sk-proj-${SECRET}`]);
  expect(stderr).toMatch(/reprise run --mode auto .*own=http:\/\/ana:REDACTED.* -- node agent.mjs --key=REDACTED/);
  expect(stderr).not.toMatch(new RegExp(`${SECRET}|short`));
});
