import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { REPLIES, send } from '../support/providers.mjs';
import { CLI } from '../support/sandbox.mjs';
import { socketBox } from '../transports/websocket/support.mjs';
import { project } from './python/pytest-project.mjs';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

test("Foundry, Vertex by variables and Gemini Live record and replay, and the user's sitecustomize runs", async () => {
  const box = await socketBox((socket) =>
    socket.hear(({ setup }) => {
      const serverContent = { modelTurn: { parts: [{ text: 'Hello' }] }, turnComplete: true };
      socket.say(setup ? { setupComplete: {} } : { serverContent });
    }),
  );
  box.upstream.answer = ({ url }, response) =>
    send(response, REPLIES[url.endsWith('/messages') ? 'anthropic' : 'gemini']({ text: 'Hello' }));
  const env = {
    PYTHONPATH: here('python/offline'),
    GOOGLE_GENAI_USE_VERTEXAI: 'true',
    GOOGLE_CLOUD_PROJECT: 'shop',
    GOOGLE_CLOUD_LOCATION: 'europe-west4',
  };
  for (const mode of ['auto', 'replay']) {
    const command = [here('../../.venv/bin/python'), here('python/hooked.py')];
    const { code, stdout, stderr } = await box.reprise(['run', '--mode', mode, '--', ...command], { env });
    expect(code, stderr).toBe(0);
    expect(JSON.parse(stdout)).toEqual([...Array(5).fill('Hello'), 'only_loopback']);
  }
  const vertex = '/v1beta1/projects/shop/locations/europe-west4/publishers/google/models/gemini:generateContent';
  expect(box.upstream.seen.map(({ url }) => url)).toEqual(['/anthropic/v1/messages', vertex, vertex]);
  expect(box.upstream.seen[1].headers.authorization).toBe('Bearer reprise-dummy-key');
  expect(box.sockets).toHaveLength(2);
});

test("under run, a test with the fixture uses its own cassette, and any other the run's", async () => {
  const box = await project(`
import httpx

def call():
    turn = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
    httpx.post("https://api.cerebras.ai/v1/chat/completions", json=turn).raise_for_status()

def test_own(reprise):
    call()

def test_plain():
    call()
`);
  const { output } = await box.pytest([], {}, { before: [process.execPath, CLI, 'run', '--'] });
  expect(output).toContain('0 replayed, 2 recorded, 0 missed');
  expect(Object.keys(box.files()).map((name) => name.replace(/\/[^/]+$/, ''))).toEqual(['default', 'test_it/test_own']);
});
