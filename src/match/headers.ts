// The request headers that can change the answer. One that describes the client or its account never counts.
import type { IncomingHttpHeaders } from 'node:http';
import { type Headers, isFetch, MCP, type Request, SOCKET } from '../core/exchange.js';
import { textAt } from '../core/json.js';
import { dialectOf, isGeneration } from '../dialects/choose.js';
import { ROUTES } from '../upstream/routes.js';

const COUNTED = Object.values({
  versions:
    /anthropic-(?:version|beta)|x-anthropic-beta|openai-beta|(?:[\w-]+-)?api-version|(?:stripe|notion|x-ms)-version/,
  http: /sec-websocket-protocol|range|if-(?:(?:none-)?match|modified-since)/,
  google: /x-goog-upload-(?:command|offset|protocol)/,
  aws: /x-amzn-bedrock-.*|x-amzn-sagemaker-(?:target-(?:model|variant|container-hostname)|inference-component)/,
  azure: /extra-parameters|azureml-model-deployment|x-ms-model-mesh-model-name/,
  vercel: /ai-(?:\w+-)?model-(?:id|streaming|specification-version)/,
  portkey:
    /x-portkey-(?:provider(?:-model)?|config|virtual-key|custom-host|aws-bedrock-model|azure-(?:deployment-id|model-name|resource-name)|amzn-sagemaker-(?:model-name|target-model)|huggingface-base-url|anthropic-(?:beta|version)|openai-beta|strict-open-ai-compliance)/,
  helicone:
    /helicone-(?:target-(?:url|provider)|openai-api-base|model-override|fallbacks|token-limit-exception-handler)/,
  litellm: /x-litellm-(?:model(?:-id|-group)?|tags)|custom-llm-provider/,
  cloudflare: /cf-aig-(?:byok-alias|gateway-id)/,
  reprise: /x-reprise-judging/,
});
const ALWAYS = new RegExp(`^(?:${COUNTED.map(({ source }) => source).join('|')})$`);

/** It is a name that Portkey looks up in the account, and opens nothing by itself. */
export const VIRTUAL_KEY = 'x-portkey-virtual-key';

export const alwaysCounts = (name: string): boolean => ALWAYS.test(name);

/** These count only in some requests, as `countedHeaders` says. */
export const SOMETIMES_COUNTED = ['accept', 'accept-language', 'cf-aig-metadata'];

/** What HTTP libraries and JSON clients send by themselves: any type, or JSON first. The last is Java's default. */
const USUAL_ACCEPT =
  /^(?:\*\/\*|application\/json)(?: *; *(?:q|charset)=[^,;]*)* *(?:,.*)?$|^text\/html, image\/gif, image\/jpeg, \*/i;

function acceptedOf(request: Omit<Request, 'headers'>, headers: IncomingHttpHeaders): Headers {
  const { accept = '', 'accept-language': language = '' } = headers;
  const { method, route } = request;
  // A vendor's own media type chooses a format or a version, and a model may give an image or a sound in place of JSON.
  const choosesType = (isFetch(method) ? /\/vnd\./ : /^(?:image|audio|video)\//).test(accept);
  const isModelApi = ROUTES.has(route) || method === MCP || method === SOCKET || isGeneration(dialectOf(request));
  const counted: Headers = {};
  if (choosesType || (!isModelApi && accept && !USUAL_ACCEPT.test(accept))) counted.accept = accept;
  if (!isModelApi && language && language !== '*') counted['accept-language'] = language;
  return counted;
}

/** `isCounted` says which names count in every request. */
export function countedHeaders(
  request: Omit<Request, 'headers'>,
  headers: IncomingHttpHeaders,
  isCounted: (name: string) => boolean,
): Headers {
  const counted = acceptedOf(request, headers);
  // Cloudflare's dynamic routes choose a model by the metadata, which otherwise only labels a log.
  const isRouted = (name: string): boolean =>
    name === 'cf-aig-metadata' && !!textAt(request.body, 'model')?.startsWith('dynamic/');
  for (const name in headers) {
    if (!isCounted(name) && !isRouted(name)) continue;
    const value = String(headers[name]);
    counted[name] = name.endsWith('-beta') ? [...new Set(value.split(/\s*,\s*/))].sort().join(',') : value;
  }
  return counted;
}
