import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { data, send, sse } from '../support/providers.mjs';
import { sandbox, startUpstream } from '../support/sandbox.mjs';
import { useBrowser } from './viewer/browser.mjs';

const visit = useBrowser();

const AGENT = `
  import OpenAI from 'openai';
  globalThis.ask = async (url, content) => {
    const client = new OpenAI({ baseURL: url + '/openai/v1', apiKey: 'key', dangerouslyAllowBrowser: true, maxRetries: 0 });
    const asking = client.chat.completions.create({ model: 'gpt-4o', messages: [{ role: 'user', content }], stream: true });
    const { data, response } = await asking.withResponse();
    let text = response.headers.get('x-reprise') + ': ';
    for await (const chunk of data) text += chunk.choices[0].delta.content ?? '';
    return text;
  };`;

test("OpenAI's SDK in a page records and replays with --allow-origin, and reaches nothing else", async () => {
  const stdin = { contents: AGENT, resolveDir: fileURLToPath(new URL('.', import.meta.url)) };
  const [{ text: script }] = (await build({ stdin, bundle: true, write: false })).outputFiles;
  const site = await startUpstream(({ url }, response) =>
    url === '/agent.js'
      ? response.writeHead(200, { 'content-type': 'text/javascript; charset=utf-8' }).end(script)
      : response.writeHead(200, { 'content-type': 'text/html' }).end('<script src="/agent.js"></script>'),
  );
  const chunk = data({ choices: [{ index: 0, delta: { content: 'Hello' }, finish_reason: 'stop' }] });
  const box = await sandbox((_, response) => send(response, sse([chunk, data('[DONE]')])));
  const page = await visit(site.url, { isForeign: true });
  const ask = (on, { url }, content) => on.evaluate((given) => globalThis.ask(...given), [url, content]);

  const recording = await box.serve('auto', ['--allow-origin', site.url]);
  expect(await ask(page, recording, 'Hi')).toBe('recorded: Hello');
  await recording.stop();

  const replay = await box.serve('replay', ['--allow-origin', site.url]);
  expect(await ask(page, replay, 'Hi')).toBe('replayed: Hello');
  await expect(ask(page, replay, 'Bye')).rejects.toThrow('has no recording');
  for (const path of ['/_reprise/report', '/_reprise/', '/_reprise/api/cassettes', '/metrics'])
    await expect(page.evaluate((url) => fetch(url), replay.url + path)).rejects.toThrow('Failed to fetch');
  const stranger = await visit(site.url.replace('127.0.0.1', 'localhost'), { isForeign: true });
  await expect(ask(stranger, replay, 'Hi')).rejects.toThrow('Connection error');
  expect(box.upstream.seen).toHaveLength(1);
});
