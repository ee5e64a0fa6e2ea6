export interface HostFamily {
  route: string;
  domains: string[];
  hosts: RegExp;
  /** What the route's paths start with, if the hosts serve another route too. */
  prefix?: string;
}

const AZURE_RESOURCES = /^[a-z\d-]+\.(?:openai|cognitiveservices|services\.ai)\.azure\.com$/;

/** Routes that have several hosts, as one for each region or account. The first row that fits counts. */
export const FAMILIES: HostFamily[] = [
  {
    route: 'bedrock',
    domains: ['amazonaws.com', 'amazonaws.com.cn'],
    hosts: /^bedrock-runtime(?:-fips)?\.[a-z\d-]+\.amazonaws\.com(?:\.cn)?$/,
  },
  { route: 'bedrock-mantle', domains: ['api.aws'], hosts: /^bedrock-mantle\.[a-z\d-]+\.api\.aws$/ },
  {
    route: 'vertex',
    domains: ['googleapis.com'],
    hosts: /^(?:(?:[a-z\d-]+-)?aiplatform|aiplatform\.[a-z]+\.rep)\.googleapis\.com$/,
  },
  { route: 'foundry', domains: ['azure.com'], hosts: AZURE_RESOURCES, prefix: '/anthropic/' },
  { route: 'azure', domains: ['azure.com'], hosts: AZURE_RESOURCES },
  { route: 'openai', domains: ['api.openai.com'], hosts: /^[a-z]+\.api\.openai\.com$/ },
  { route: 'mistral', domains: ['mistral.ai'], hosts: /^(?:api\.[a-z]+|codestral)\.mistral\.ai$/ },
  { route: 'cohere', domains: ['api.cohere.ai'], hosts: /^api\.cohere\.ai$/ },
  { route: 'together', domains: ['together.ai', 'together.xyz'], hosts: /^api(?:-inference)?\.together\.(?:ai|xyz)$/ },
  { route: 'voyage', domains: ['ai.mongodb.com'], hosts: /^ai\.mongodb\.com$/ },
  { route: 'github-models', domains: ['azure.com'], hosts: /^models\.inference\.ai\.azure\.com$/ },
];

export const familyOf = (host: string, path = ''): HostFamily | undefined =>
  FAMILIES.find(({ hosts, prefix = '' }) => hosts.test(host) && path.startsWith(prefix));
