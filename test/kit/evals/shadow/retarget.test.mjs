import { expect, test } from 'vitest';
import { retarget } from '../../../../src/kit/evals/answers/retarget.ts';
import { wilson } from '../../../../src/kit/evals/answers/statistics.ts';
import { CHAT } from '../../../support/chat.mjs';

function request(url, body = { model: 'old' }) {
  const [, route, path, query = ''] = /^\/([^/]+)([^?]*)(?:\?(.*))?/.exec(url);
  return { method: 'POST', route, path, query, headers: {}, form: 'json', body };
}

const AZURE = '/azure/openai/deployments/old/chat/completions?api-version=1';

test.each([
  [CHAT, 'new', CHAT, 'new'],
  [CHAT, 'ft:gpt-4o:acme::1', CHAT, 'ft:gpt-4o:acme::1'],
  [CHAT, 'groq:new', '/groq/openai/v1/chat/completions', 'new'],
  [CHAT, 'ollama:llama3:8b', '/ollama/v1/chat/completions', 'llama3:8b'],
  [CHAT, 'local:new', '/local/v1/chat/completions', 'new'],
  ['/ollama/api/chat', 'llama3:8b', '/ollama/api/chat', 'llama3:8b'],
  [AZURE, 'new', AZURE.replace('old', 'new'), 'new'],
  [AZURE, 'openai:new', CHAT, 'new'],
])('%s for %s goes to %s', (from, target, to, model) => {
  expect(retarget(request(from), target, ['local'])).toEqual(request(to, { model }));
});

test.each([
  ['/gemini/v1beta/models/old:streamGenerateContent?alt=sse', 'models/new', 'new'],
  ['/vertex/v1/projects/p/locations/l/publishers/anthropic/models/old:rawPredict', 'claude@1', 'claude@1'],
  ['/bedrock/model/old/converse-stream', 'amazon.nova-v1:0', 'amazon.nova-v1%3A0'],
])('%s has its model in the path', (from, target, spelled) => {
  expect(retarget(request(from, {}), target)).toEqual(request(from.replace('old', spelled), {}));
});

test.each([
  [CHAT, 'anthropic:claude', /cannot go to "anthropic": it is in the openai-chat dialect/],
  ['/ollama/api/chat', 'mistral:7b', /write ollama:mistral:7b/],
  [CHAT, 'openai:', /names no model/],
])('%s for %s is refused', (from, target, message) => {
  expect(() => retarget(request(from), target)).toThrow(message);
});

// The first four are from Newcombe (1998), Statistics in Medicine 17, table II.
test.each([
  [81, 263, 0.2553, 0.3662],
  [15, 148, 0.0624, 0.1605],
  [0, 20, 0, 0.1611],
  [1, 29, 0.0061, 0.1718],
  [20, 20, 0.8389, 1],
  [0, 0, 0, 1],
])('%i of %i lies between %f and %f', (passes, trials, low, high) => {
  expect(wilson(passes, trials)).toEqual({
    rate: trials && passes / trials,
    low: expect.closeTo(low, 4),
    high: expect.closeTo(high, 4),
  });
});
