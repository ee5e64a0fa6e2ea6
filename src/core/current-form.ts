// Recordings and requests both pass through this, so that an older cassette agrees with today's request.
import type { Headers, Request } from './exchange.js';

/** Calls that were once recorded under another route: that route, the start of their paths, and today's route. */
const FORMER: [route: RegExp, path: RegExp, now: string][] = [
  [/^azure$/, /^\/anthropic\//, 'foundry'],
  [/^gemini$/, /^\/v1\w*\/(?:projects|publishers)\//, 'vertex'],
  // The routes of `hosts` are named after their host.
  [/^api(?:-inference)?\.together\.(?:ai|xyz)$/, /^/, 'together'],
  [/^api\.fireworks\.ai$/, /^/, 'fireworks'],
  [/^api\.cerebras\.ai$/, /^/, 'cerebras'],
  [/^api\.perplexity\.ai$/, /^/, 'perplexity'],
  [/^router\.huggingface\.co$/, /^/, 'huggingface'],
  [/^(?:api\.voyageai|ai\.mongodb)\.com$/, /^/, 'voyage'],
  [/^models\.(?:github\.ai|inference\.ai\.azure\.com)$/, /^/, 'github-models'],
  [/^bedrock-mantle\.[a-z\d-]+\.api\.aws$/, /^/, 'bedrock-mantle'],
  [/^api\.cohere\.ai$/, /^/, 'cohere'],
  [/^(?:api\.[a-z]+|codestral)\.mistral\.ai$/, /^/, 'mistral'],
  [/^[a-z]+\.api\.openai\.com$/, /^/, 'openai'],
];

/** Anthropic's SDKs send this beta with a profile's token and not with a key. It says only how the client logged in. */
const LOGIN_BETA = 'oauth-2025-04-20';

function withoutLoginBeta(headers: Headers): Headers {
  if (!headers['anthropic-beta']?.includes(LOGIN_BETA)) return headers;
  const { 'anthropic-beta': betas, ...others } = headers;
  const kept = betas.split(',').filter((name) => name !== LOGIN_BETA);
  return kept.length ? { ...headers, 'anthropic-beta': kept.join(',') } : others;
}

export function inCurrentForm(request: Request): Request {
  const { route, path, headers } = request;
  const now = FORMER.find(([former, paths]) => former.test(route) && paths.test(path))?.[2] ?? route;
  return { ...request, route: now, headers: withoutLoginBeta(headers) };
}
