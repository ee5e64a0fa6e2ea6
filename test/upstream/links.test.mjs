import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import OpenAI from 'openai';
import { expect, test } from 'vitest';
import { ControlClient } from '../../src/testing/client.ts';
import { sendJson } from '../support/chat.mjs';
import { sandbox, startUpstream } from '../support/sandbox.mjs';

const UPLOAD = '/upload/v1beta/files?upload_id=ABg5-UzQx7Lk2mVn9RtYw4PcHs8JdF0aEiBo3NgT6uKy1&upload_protocol=resumable';

const CLIENTS = {
  async upload(base) {
    const { files } = new GoogleGenAI({ apiKey: 'none', vertexai: false, httpOptions: { baseUrl: `${base}/gemini` } });
    return (await files.upload({ file: new Blob(['Hi'], { type: 'text/plain' }) })).name;
  },
  async batch(base) {
    const client = new Anthropic({ baseURL: `${base}/anthropic`, apiKey: 'none' });
    for await (const result of await client.messages.batches.results('b')) return result.custom_id;
  },
  redirect: async (base) =>
    (await new OpenAI({ baseURL: `${base}/openai/v1`, apiKey: 'none' }).models.retrieve('old')).id,
};

const provider =
  (origin, own) =>
  ({ url }, response) => {
    if (url === UPLOAD) sendJson(response, { file: { name: 'done' } }, 200, { 'x-goog-upload-status': 'final' });
    else if (url.startsWith('/upload')) sendJson(response, {}, 200, { 'x-goog-upload-url': origin + UPLOAD });
    else if (url.endsWith('/results'))
      sendJson(response, '{"custom_id":"done"}\n', 200, { 'content-type': 'application/x-jsonl' });
    else if (url.endsWith('/b'))
      sendJson(response, `{"results_url":"${`${own}${url}/results`.replaceAll('/', '\\/')}"}`);
    else if (url.endsWith('/old'))
      sendJson(response, {}, 307, { location: `${own.replace('http:', '')}/v1/models/new` });
    else sendJson(response, { id: 'done' });
  };

test.each(['/c/', '/t/'].flatMap((scope) => ['the provider', 'a gateway'].map((upstream) => [scope, upstream])))(
  'under %s and with %s upstream, uploads, batch results and redirects stay in their cassette',
  async (scope, upstream) => {
    const box = await sandbox();
    const behind = await startUpstream((_, response) => response.end());
    box.upstream.answer = provider(upstream === 'a gateway' ? behind.url : box.upstream.url, box.upstream.url);
    for (const [mode, outcome] of Object.entries({ auto: 'recorded', replay: 'replayed' })) {
      const proxy = await box.open(mode);
      const take = scope === '/t/' && (await new ControlClient(proxy.url).open({ cassette: 'mine' }));
      for (const call of Object.values(CLIENTS)) expect(await call(take.url ?? `${proxy.url}/c/mine`)).toBe('done');
      expect((await proxy.stop()).counts[outcome]).toBe(6);
    }
    expect([box.upstream.seen.length, behind.seen.length]).toEqual([6, 0]);
    expect(Object.keys(box.files()).filter((name) => !name.startsWith('mine'))).toEqual([]);
  },
);
