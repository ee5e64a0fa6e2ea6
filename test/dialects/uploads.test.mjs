import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import OpenAI, { toFile } from 'openai';
import { expect, test } from 'vitest';
import { sendJson } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

const AUDIO = Buffer.from([0xff, 0xfb, 0, 13, 10, 13, 10, 45, 45, 0x80]);

test('a multipart upload matches by its parts, whatever the boundary', async () => {
  const box = await sandbox((_, response) => sendJson(response, { text: 'Hello' }));
  const transcribe = async (proxy, bytes) =>
    new OpenAI({ baseURL: proxy.baseUrl('openai'), apiKey: 'none' }).audio.transcriptions.create({
      model: 'whisper-1',
      file: await toFile(bytes, 'hello.mp3'),
    });
  await transcribe(await box.open('auto'), AUDIO);
  expect(box.upstream.seen[0].body.includes(AUDIO)).toBe(true);
  const proxy = await box.open('replay');
  await expect(transcribe(proxy, AUDIO.subarray(1))).rejects.toMatchObject({ status: 400 });
  expect((await transcribe(proxy, AUDIO)).text).toBe('Hello');
});

test("Gemini's upload URL leads back to the same cassette, and the file's uri stays as it is", async () => {
  const box = await sandbox(({ url }, response) => {
    const origin = box.upstream.url;
    const file = { name: 'files/abc123', uri: `${origin}/v1beta/files/abc123` };
    if (url.includes('upload_id')) sendJson(response, { file }, 200, { 'x-goog-upload-status': 'final' });
    else sendJson(response, {}, 200, { 'x-goog-upload-url': `${origin}/upload/v1beta/files?upload_id=first` });
  });
  for (const mode of ['auto', 'replay']) {
    const proxy = await box.open(mode);
    const httpOptions = { baseUrl: proxy.baseUrl('gemini', 'uploads') };
    const { files } = new GoogleGenAI({ apiKey: 'none', vertexai: false, httpOptions });
    const { uri } = await files.upload({ file: new Blob([AUDIO], { type: 'audio/mpeg' }) });
    expect(uri).toBe(`${box.upstream.url}/v1beta/files/abc123`);
    expect((await proxy.stop()).counts[mode === 'auto' ? 'recorded' : 'replayed']).toBe(2);
  }
  expect(Object.keys(box.files()).every((name) => name.startsWith('uploads'))).toBe(true);
});

test("an Anthropic batch's results are fetched through the proxy, failed items too", async () => {
  const lines = [
    { custom_id: 'a', result: { type: 'succeeded' } },
    { custom_id: 'b', error: { message: 'Too long' } },
  ];
  const box = await sandbox(({ url }, response) => {
    const text = lines.map((line) => JSON.stringify(line)).join('\n');
    if (url.endsWith('/results')) sendJson(response, text, 200, { 'content-type': 'application/x-jsonl' });
    else sendJson(response, { id: 'batch_1', results_url: `${box.upstream.url}${url}/results` });
  });
  for (const mode of ['auto', 'replay']) {
    const client = new Anthropic({ baseURL: (await box.open(mode)).baseUrl('anthropic'), apiKey: 'none' });
    const results = [];
    for await (const result of await client.messages.batches.results('batch_1')) results.push(result);
    expect(results).toEqual(lines);
  }
  expect(box.upstream.seen).toHaveLength(2);
});
