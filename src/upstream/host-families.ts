/** Routes that have a host for each region or account. */
export const FAMILIES: { route: string; domains: string[]; hosts: RegExp }[] = [
  {
    route: 'bedrock',
    domains: ['amazonaws.com', 'amazonaws.com.cn'],
    hosts: /^bedrock-runtime(?:-fips)?\.[a-z\d-]+\.amazonaws\.com(?:\.cn)?$/,
  },
  {
    route: 'vertex',
    domains: ['googleapis.com'],
    hosts: /^(?:(?:[a-z\d-]+-)?aiplatform|aiplatform\.[a-z]+\.rep)\.googleapis\.com$/,
  },
  {
    route: 'azure',
    domains: ['azure.com'],
    hosts: /^[a-z\d-]+\.(?:openai|cognitiveservices|services\.ai)\.azure\.com$/,
  },
];
