import type { Environment } from '../core/exchange.js';
import { bedrockUrl, mantleUrl, type RequestHead, vertexUrl } from './regions.js';

export interface Route {
  /** Where calls go unless the user says otherwise. */
  url?: string | ((env: Environment, call?: RequestHead) => string);
  /** The variable from which the provider's SDKs take their base URL. */
  variable?: string;
  /** True if it is only replaced, never added: the SDKs refuse it beside another way to name the host. */
  isVariableOptional?: boolean;
  /** What those SDKs expect the base URL to end in. */
  suffix?: string;
  /** The base-URL variables of other SDKs, each with the ending that it expects. */
  otherVariables?: Record<string, string>;
  /** Where the SDKs take a base URL from when theirs is not set. It serves other APIs too, so it is only read. */
  sharedVariable?: string;
  /** A pattern for the paths that are this route's at such a URL. */
  sharedPaths?: string;
  /** For SDKs whose variable may hold a bare host. */
  urlOfHost?(host: string): string;
  /** True if its SDKs sign each call for AWS. */
  isAws?: boolean;
  /** The variable to set for real credentials, where it gets no dummy. */
  login?: string;
  /** Variables that can hold the key. The first gets a dummy if none is set. */
  keys?: string[];
  /** Other spellings of a path, and the one that is matched and forwarded. */
  alias?: [RegExp, string];
  /** The dialects that a request can be moved here in, each with what its paths start with. */
  bases?: Record<string, string>;
  /** Its OpenAI-compatible endpoint for embeddings, if that is not `/v1/embeddings`. */
  embeddingsPath?: string;
  /** Other hosts of the provider's that `reprise import` may find in a file. */
  otherHosts?: RegExp;
}

const openaiAt = (base: string): Record<string, string> => ({ 'openai-chat': base, 'openai-responses': base });

/** The port may be left out, and so may the host. */
function ollamaUrl(host: string): string {
  const withPort = host.replace(/^[^:/]+(?=\/|$)/, '$&:11434');
  return `http://${withPort.replace(/^(?:0\.0\.0\.0)?:/, '127.0.0.1:')}`;
}

export const ROUTES: ReadonlyMap<string, Route> = new Map(
  Object.entries<Route>({
    openai: {
      url: 'https://api.openai.com',
      variable: 'OPENAI_BASE_URL',
      suffix: '/v1',
      keys: ['OPENAI_API_KEY'],
      bases: openaiAt('/v1'),
    },
    anthropic: {
      url: 'https://api.anthropic.com',
      variable: 'ANTHROPIC_BASE_URL',
      keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'],
      // Anthropic's SDKs append /v1/messages to the variable; the AI SDK appends /messages.
      alias: [/^\/(?=(?:messages|models|files|skills)(?:[/?]|$))/, '/v1/'],
      bases: { anthropic: '/v1' },
    },
    gemini: {
      url: 'https://generativelanguage.googleapis.com',
      variable: 'GOOGLE_GEMINI_BASE_URL',
      keys: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
      bases: { gemini: '/v1beta' },
      embeddingsPath: '/v1beta/openai/embeddings',
    },
    vertex: {
      url: vertexUrl,
      variable: 'GOOGLE_VERTEX_BASE_URL',
      otherVariables: { ANTHROPIC_VERTEX_BASE_URL: '/v1' },
      login: 'GOOGLE_APPLICATION_CREDENTIALS',
    },
    azure: {
      variable: 'AZURE_OPENAI_ENDPOINT',
      keys: ['AZURE_OPENAI_API_KEY', 'AZURE_OPENAI_AD_TOKEN'],
      bases: openaiAt('/openai/v1'),
      embeddingsPath: '/openai/v1/embeddings',
    },
    foundry: {
      variable: 'ANTHROPIC_FOUNDRY_BASE_URL',
      isVariableOptional: true,
      suffix: '/anthropic',
      keys: ['ANTHROPIC_FOUNDRY_API_KEY'],
      bases: { anthropic: '/anthropic/v1' },
    },
    'bedrock-mantle': {
      url: mantleUrl,
      isAws: true,
      variable: 'ANTHROPIC_BEDROCK_MANTLE_BASE_URL',
      suffix: '/anthropic',
    },
    bedrock: {
      url: bedrockUrl,
      isAws: true,
      variable: 'AWS_ENDPOINT_URL_BEDROCK_RUNTIME',
      otherVariables: { ANTHROPIC_BEDROCK_BASE_URL: '' },
      sharedVariable: 'AWS_ENDPOINT_URL',
      sharedPaths: '/(?:model/|guardrail/|async-invoke)',
    },
    ollama: {
      url: 'http://127.0.0.1:11434',
      variable: 'OLLAMA_HOST',
      urlOfHost: ollamaUrl,
      bases: { ...openaiAt('/v1'), anthropic: '/v1', ollama: '/api' },
      otherHosts: /:11434$/,
    },
    openrouter: {
      url: 'https://openrouter.ai',
      variable: 'OPENROUTER_BASE_URL',
      suffix: '/api/v1',
      keys: ['OPENROUTER_API_KEY'],
      alias: [/^\/v1\//, '/api/v1/'],
      bases: { ...openaiAt('/api/v1'), anthropic: '/api/v1' },
      embeddingsPath: '/api/v1/embeddings',
    },
    // Its SDK has no variable for a base URL. Without a key it takes the OIDC token, or tries to get one.
    vercel: {
      url: 'https://ai-gateway.vercel.sh',
      keys: ['AI_GATEWAY_API_KEY', 'VERCEL_OIDC_TOKEN'],
      bases: { ...openaiAt('/v1'), anthropic: '/v1', 'vercel-gateway': '' },
    },
    groq: {
      url: 'https://api.groq.com',
      variable: 'GROQ_BASE_URL',
      keys: ['GROQ_API_KEY'],
      bases: openaiAt('/openai/v1'),
    },
    mistral: { url: 'https://api.mistral.ai', keys: ['MISTRAL_API_KEY'], bases: { 'openai-chat': '/v1' } },
    cohere: {
      url: 'https://api.cohere.com',
      variable: 'CO_API_URL',
      keys: ['CO_API_KEY', 'COHERE_API_KEY'],
    },
    xai: { url: 'https://api.x.ai', suffix: '/v1', keys: ['XAI_API_KEY'], bases: openaiAt('/v1') },
    together: {
      url: 'https://api.together.ai',
      keys: ['TOGETHER_API_KEY', 'TOGETHER_AI_API_KEY', 'TOGETHERAI_API_KEY', 'TOGETHER_AI_TOKEN'],
      bases: { 'openai-chat': '/v1' },
    },
    fireworks: {
      url: 'https://api.fireworks.ai',
      keys: ['FIREWORKS_API_KEY', 'FIREWORKS_AI_API_KEY', 'FIREWORKSAI_API_KEY', 'FIREWORKS_AI_TOKEN'],
      bases: { ...openaiAt('/inference/v1'), anthropic: '/inference/v1' },
      embeddingsPath: '/inference/v1/embeddings',
    },
    cerebras: {
      url: 'https://api.cerebras.ai',
      variable: 'CEREBRAS_BASE_URL',
      keys: ['CEREBRAS_API_KEY'],
      bases: { 'openai-chat': '/v1' },
    },
    perplexity: {
      url: 'https://api.perplexity.ai',
      variable: 'PERPLEXITY_BASE_URL',
      keys: ['PERPLEXITY_API_KEY', 'PERPLEXITYAI_API_KEY'],
      bases: { 'openai-chat': '', 'openai-responses': '/v1' },
    },
    // A dummy HF_TOKEN would hide the token that `hf auth login` stores, and be sent with downloads from the Hub.
    huggingface: { url: 'https://router.huggingface.co', login: 'HF_TOKEN', bases: openaiAt('/v1') },
    voyage: { url: 'https://api.voyageai.com', keys: ['VOYAGE_API_KEY', 'VOYAGE_AI_API_KEY', 'VOYAGE_AI_TOKEN'] },
    // Not "github", which is the usual name of an MCP server.
    'github-models': {
      url: 'https://models.github.ai',
      keys: ['GITHUB_API_KEY'],
      bases: { 'openai-chat': '/inference' },
      embeddingsPath: '/inference/embeddings',
    },
    deepseek: {
      url: 'https://api.deepseek.com',
      keys: ['DEEPSEEK_API_KEY'],
      bases: { 'openai-chat': '', anthropic: '/anthropic/v1' },
    },
  }),
);

/** Long enough to be treated as a secret, so that it matches the placeholder of a real key. */
export const DUMMY_KEY = 'reprise-dummy-key';

export const DUMMY_TOKEN = { access_token: DUMMY_KEY, expires_in: 3600, token_type: 'Bearer' };

export const carriesDummyKey = ({ rest, headers }: RequestHead): boolean =>
  [rest, ...Object.values(headers)].some((value) => value?.includes(DUMMY_KEY));

export function canonicalPath(route: string, path: string): string {
  const alias = ROUTES.get(route)?.alias;
  return alias ? path.replace(...alias) : path;
}

const INFERRED: [RegExp, string][] = [
  [/^\/v1[^/]*\/(?:projects|publishers)\//, 'vertex'],
  [
    /^\/(?:upload\/|download\/)?v1(?:beta|alpha)|^\/v1\/models\/[^/]+:\w+(?:\?|$)(?<=(?:Content|Contents|Tokens)\??)/,
    'gemini',
  ],
  [/^\/v1\/(?:messages|complete|oauth\/token)(?:[/?]|$)/, 'anthropic'],
];

/** The route of a URL that names none. `/v1/models` and `/v1/files` exist at several, so headers decide. */
export function inferRoute(path: string, hasHeader: (name: string) => boolean): string {
  const byPath = INFERRED.find(([pattern]) => pattern.test(path))?.[1];
  if (byPath) return byPath;
  if (hasHeader('anthropic-version')) return 'anthropic';
  return hasHeader('x-goog-api-key') ? 'gemini' : 'openai';
}
