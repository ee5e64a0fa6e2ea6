// Base URLs that only Python and Node libraries read. They are never set, because the hook catches those clients, and
// because libraries disagree on them: OLLAMA_BASE_URL ends in /v1 for Pydantic AI, and must not for LangChain.
import type { Environment } from '../../core/exchange.js';
import type { Upstream } from '../../upstream/addresses.js';
import { isRepriseUrl } from './sdk-variables.js';

/** By route, each variable with the ending that it stands for. With none, a version such as /v1 stands for itself. */
const VARIABLES: Record<string, Record<string, string>> = {
  gemini: { GEMINI_API_BASE: '' },
  vertex: { VERTEXAI_API_BASE: '', VERTEX_API_BASE: '' },
  azure: { AZURE_API_BASE: '', AZURE_AI_API_BASE: '' },
  'bedrock-mantle': { AWS_BEDROCK_BASE_URL: '/openai/v1', BEDROCK_MANTLE_API_BASE: '' },
  ollama: { OLLAMA_BASE_URL: '', OLLAMA_API_BASE: '' },
  openrouter: { OPENROUTER_API_BASE: '/api/v1' },
  groq: { GROQ_API_BASE: '' },
  mistral: { MISTRAL_BASE_URL: '/v1', MISTRAL_API_BASE: '' },
  cohere: { CO_BASE_URL: '', COHERE_API_BASE: '' },
  xai: { XAI_API_BASE: '/v1' },
  deepseek: { DEEPSEEK_API_BASE: '' },
  together: { TOGETHER_BASE_URL: '', TOGETHER_AI_API_BASE: '/v1' },
  fireworks: { FIREWORKS_BASE_URL: '', FIREWORKS_API_BASE: '/inference/v1' },
  cerebras: { CEREBRAS_API_BASE: '/v1' },
  perplexity: { PERPLEXITY_API_BASE: '' },
  huggingface: { HF_API_BASE: '', HUGGINGFACE_API_BASE: '' },
  voyage: { VOYAGE_API_BASE: '/v1' },
  'github-models': { GITHUB_API_BASE: '' },
};

/** LiteLLM takes COHERE_API_BASE for the whole URL of an endpoint. */
const ENDPOINT = /(?<=\/v\d)\/(?:chat|embed|rerank)\/?$/;

/** GROQ_API_BASE is Groq's host for LangChain, and its /openai/v1 for LiteLLM. */
const isVersionedGroq = (route: string, url: string): boolean => route === 'groq' && /\/v1\/?$/.test(url);

/** The URLs that the user has put into these variables, each with its route. */
export async function frameworkUrlsOf(env: Environment, port?: number): Promise<[string, Upstream][]> {
  const found: [string, Upstream][] = [];
  for (const [route, variables] of Object.entries(VARIABLES)) {
    for (const [name, ending] of Object.entries(variables)) {
      const url = env[name]?.trim().replace(ENDPOINT, '') ?? '';
      const isUsable = /^https?:\/\//i.test(url) && URL.canParse(url);
      const sdkSuffix = isVersionedGroq(route, url) ? '/openai/v1' : ending;
      if (isUsable && !(await isRepriseUrl(new URL(url), route, port))) found.push([route, { url, sdkSuffix }]);
    }
  }
  return found;
}
