import { expect, test } from 'vitest';
import { frameworkUrlsOf } from '../../src/app/config/framework-urls.ts';
import { Addresses, nameUpstream } from '../../src/upstream/addresses.ts';
import { Sites } from '../../src/upstream/sites.ts';
import { ask, chat, echo } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

/** A hooked call's route and path, and the URL at which it would go live. Nothing is sent. */
function wayOf(sites, text) {
  const headers = {};
  const { route, rest, named } = sites.find(new URL(text), 'POST', headers) ?? {};
  if (!route) return undefined;
  if (named) nameUpstream(headers, route, named);
  const addresses = new Addresses({}, {});
  return [route + rest, addresses.url(route, { rest, headers }).origin + addresses.path(route, rest, headers)];
}

test.each([
  ['api-inference.together.ai', '/v1/chat/completions', 'together'],
  ['api.together.xyz', '/v1/chat/completions', 'together'],
  ['api.fireworks.ai', '/inference/v1/chat/completions', 'fireworks'],
  ['api.cerebras.ai', '/v1/chat/completions', 'cerebras'],
  ['api.perplexity.ai', '/chat/completions', 'perplexity'],
  ['router.huggingface.co', '/v1/chat/completions', 'huggingface'],
  ['api.voyageai.com', '/v1/embeddings', 'voyage'],
  ['ai.mongodb.com', '/v1/embeddings', 'voyage'],
  ['models.github.ai', '/inference/chat/completions', 'github-models'],
  ['models.inference.ai.azure.com', '/chat/completions', 'github-models'],
  ['bedrock-mantle.eu-west-3.api.aws', '/openai/v1/responses', 'bedrock-mantle'],
  ['shop.services.ai.azure.com', '/anthropic/v1/messages', 'foundry'],
  ['shop.services.ai.azure.com', '/openai/v1/responses', 'azure'],
  ['api.cohere.ai', '/v2/chat', 'cohere'],
  ['eu.api.openai.com', '/v1/responses', 'openai'],
  ['codestral.mistral.ai', '/v1/fim/completions', 'mistral'],
  ['auth.openai.com', '/oauth/token', 'openai'],
  ['auth.openai.com', '/oauth/authorize', undefined],
  ['huggingface.co', '/gpt2/resolve/main/config.json', undefined],
  ['api.github.com', '/user', undefined],
  ['lambda.eu-west-3.api.aws', '/', undefined],
])('%s%s belongs to %s, and goes live to the same URL', (host, path, route) => {
  const [sites, url] = [new Sites({}), `https://${host}${path}`];
  expect(wayOf(sites, url)).toEqual(route && [route + path, url]);
  expect(new RegExp(sites.pattern(route && [route])).test(`${host}:443${path}`)).toBe(!!route);
});

test.each([
  ['OLLAMA_BASE_URL', '/v1', '/chat/completions', 'ollama/v1/chat/completions'],
  ['OLLAMA_BASE_URL', '', '/api/chat', 'ollama/api/chat'],
  ['GROQ_API_BASE', '/team/openai/v1', '/chat/completions', 'groq/openai/v1/chat/completions'],
  ['GROQ_API_BASE', '/team', '/openai/v1/chat/completions', 'groq/openai/v1/chat/completions'],
  ['COHERE_API_BASE', '/team/v2/chat', '', 'cohere/v2/chat'],
  ['FIREWORKS_API_BASE', '/team', '/chat/completions', 'fireworks/inference/v1/chat/completions'],
  [
    'GEMINI_API_BASE',
    '/team/v1beta',
    '/models/m:generateContent?alt=sse',
    'gemini/v1beta/models/m:generateContent?alt=sse',
  ],
])('with %s ending in "%s", a call to %s is %s', async (name, base, tail, recorded) => {
  const url = `https://gateway.test${base}`;
  const sites = new Sites({}, { frameworkUrls: await frameworkUrlsOf({ [name]: url }) });
  expect(wayOf(sites, url + tail)).toEqual([recorded, url + tail]);
});

test("a workload's login goes to OpenAI, though the route's upstream is a gateway", () => {
  const [sites, url] = [
    new Sites({ openai: { url: 'https://gateway.test/v1' } }),
    'https://auth.openai.com/oauth/token',
  ];
  expect(wayOf(sites, url)).toEqual(['openai/oauth/token', url]);
});

test('an MCP server may have the name of a built-in route', () => {
  const sites = new Sites({ huggingface: { url: 'https://hub.test/mcp' } });
  expect(sites.find(new URL('https://hub.test/mcp'), 'POST', { 'mcp-session-id': 'a' }).isMcp).toBe(true);
});

test.each([
  ['api.together.xyz', 'together', '/v1/chat/completions', 'replayed'],
  ['bedrock-mantle.us-east-1.api.aws', 'bedrock-mantle', '/v1/chat/completions', 'replayed'],
  ['azure', 'foundry', '/anthropic/v1/messages', 'replayed'],
  ['azure', 'foundry', '/openai/v1/chat/completions', 'missed'],
  ['api.together.xyz.example.test', 'together', '/v1/chat/completions', 'missed'],
])('a recording under %s, asked for at %s%s, is %s', async (former, route, path, outcome) => {
  const box = await sandbox(echo);
  const send = (proxy, text) => ask(proxy, chat(text), { path: `/${route}${path}` });
  await send(await box.open('auto'), 'Hi');
  await box.open('replay');
  for (const [name, text] of Object.entries(box.files()))
    box.write(`cassettes/${name}`, text.replace(`"route": "${route}"`, `"route": "${former}"`));
  expect(Object.values(box.files()).join()).toContain(`"route": "${former}"`);
  expect((await send(await box.open('replay'), 'Hi')).outcome).toBe(outcome);
});
