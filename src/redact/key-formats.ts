// The keys that their own form gives away. test/full/gitleaks.test.mjs fails if gitleaks knows one that is missing here.
import { eachMatch, type Span, startsWord } from '../core/edit.js';
import { isGenerated } from './randomness.js';

const LETTERS = '[A-Za-z0-9]';
const HEX = '[A-Fa-f0-9]';
const URL_SAFE = '[\\w-]';
const BASE64 = '[\\w+/=-]';
/** Several fields, with dots between them. */
const FIELDS = '[\\w.~=-]';

/** Vendors lengthen their keys. But a count with no upper end would overflow V8's stack on megabytes of base64. */
const atLeast = (count: number, characters: string): RegExp => new RegExp(`${characters}{${count},32768}(?<!\\.)`, 'y');
/** For a prefix that a hash or a name could have too. */
const exactly = (count: number, characters: string): RegExp => new RegExp(`${characters}{${count}}(?!${LETTERS})`, 'y');

/** Prefixes, and what follows each. */
const FORMATS: [string, RegExp][] = [
  // Models and their tools
  ['sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1- sk-lf-', atLeast(20, URL_SAFE)], // Anthropic, OpenAI, OpenRouter, Langfuse
  ['sk-', atLeast(20, LETTERS)], // older OpenAI keys, DeepSeek, LiteLLM
  ['ek_', atLeast(24, '[a-z0-9]')], // OpenAI's short-lived client secrets
  ['gsk_ xai- pplx-', atLeast(40, LETTERS)], // Groq, xAI, Perplexity
  ['hf_ api_org_', atLeast(30, LETTERS)], // Hugging Face
  ['tvly- nvapi- lsv2_pt_ lsv2_sk_', atLeast(28, URL_SAFE)], // Tavily, NVIDIA, LangSmith
  ['ABSK bedrock-api-key-', atLeast(40, BASE64)],

  // Clouds and hosts
  ['AKIA ASIA ABIA ACCA', exactly(16, '[A-Z0-9]')], // AWS
  ['A3T', exactly(17, '[A-Z0-9]')],
  ['AIza', atLeast(35, URL_SAFE)], // Google
  ['GOCSPX-', atLeast(24, URL_SAFE)],
  ['ya29.', atLeast(30, FIELDS)],
  ['LTAI', atLeast(20, LETTERS)], // Alibaba
  ['dop_v1_ doo_v1_ dor_v1_', atLeast(64, HEX)], // DigitalOcean
  ['HRKU- tk-us- fo1_ sha256~', atLeast(43, URL_SAFE)], // Heroku, Scalingo, Fly.io, OpenShift
  ['fm1a_ fm1r_ fm2_', atLeast(100, BASE64)], // Fly.io
  ['v1.0-', atLeast(170, '[a-f0-9-]')], // Cloudflare's origin CA
  ['dapi', atLeast(32, HEX)], // Databricks
  ['4b1d', exactly(38, LETTERS)], // ClickHouse
  ['pscale_tkn_ pscale_oauth_ pscale_pw_', atLeast(32, FIELDS)], // PlanetScale
  ['sb_secret_', atLeast(24, URL_SAFE)], // Supabase
  ['sm_pat_ sm_aat_ sm_sat_', atLeast(16, LETTERS)], // SettleMint

  // Code and packages
  ['ghp_ gho_ ghu_ ghs_ ghr_ npm_', atLeast(36, LETTERS)],
  ['github_pat_', atLeast(40, '\\w')],
  ['glpat- glrt- glptt- glcbt- gldt- glft- glffct- glimt- gloas- glsoat- glagent- GR1348941', atLeast(20, FIELDS)], // GitLab
  ['pypi-AgE', atLeast(50, URL_SAFE)],
  ['rubygems_ CLOJARS_ AKCp cmVmd', atLeast(48, LETTERS)], // the last two are Artifactory's
  ['dckr_pat_', atLeast(24, URL_SAFE)],
  ['sgp_', atLeast(40, '\\w')], // Sourcegraph
  ['pul- pnu_ ico-', atLeast(32, LETTERS)], // Pulumi, Prefect, Infracost
  ['pat. sat.', /[\w-]{22}\.\w{24}\.\w{20}/y], // Harness
  ['API-', atLeast(26, '[A-Z0-9]')], // Octopus

  // Stores of secrets
  ['hvs. hvb.', atLeast(24, URL_SAFE)], // Vault
  ['s.', exactly(24, LETTERS)],
  ['dp.pt. AGE-SECRET-KEY-1', atLeast(40, LETTERS)], // Doppler, age
  ['ops_eyJ', atLeast(200, BASE64)], // 1Password
  ['A3-', /[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}/y],

  // Monitoring
  ['glsa_ sntryu_', atLeast(40, '\\w')], // Grafana, Sentry
  ['glc_ eyJrIjoi', atLeast(32, BASE64)], // Grafana
  ['sntrys_', atLeast(60, '[\\w+/=]')],
  ['dt0c01.', atLeast(80, FIELDS)], // Dynatrace

  // Payments and shops
  ['sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_', atLeast(12, LETTERS)], // Stripe
  ['whsec_', atLeast(24, BASE64)], // signs webhooks
  ['sq0atp- sq0csp-', atLeast(22, URL_SAFE)], // Square
  ['EAAA', /[\w-]{22,60}(?![\w+/=-])/y],
  ['FLWSECK- FLWSECK_TEST-', atLeast(12, URL_SAFE)], // Flutterwave
  ['shpat_ shpca_ shppa_ shpss_ shippo_live_ shippo_test_', atLeast(32, HEX)], // Shopify, Shippo
  ['EZAK EZTK', atLeast(54, LETTERS)], // EasyPost
  ['duffel_live_ duffel_test_', atLeast(40, FIELDS)],

  // Messages and work
  ['xoxa- xoxb- xoxe- xoxo- xoxp- xoxr- xoxs- xapp- xoxe.xoxb- xoxe.xoxp-', atLeast(15, URL_SAFE)], // Slack
  ['SK', exactly(32, HEX)], // Twilio
  ['pat', /\w{14}\.[a-f0-9]{64}/y], // Airtable
  ['SG.', atLeast(60, FIELDS)], // SendGrid
  ['xkeysib- PMAK-', atLeast(56, URL_SAFE)], // Brevo, Postman
  ['EAAM EAAC', atLeast(100, LETTERS)], // Facebook
  ['ATATT3 fio-u-', atLeast(60, FIELDS)], // Atlassian, Frame.io
  ['lin_api_ ntn_ rdme_ p8e-', atLeast(32, LETTERS)], // Linear, Notion, ReadMe, Adobe
  ['s-s4t2ud- s-s4t2af-', atLeast(64, HEX)], // 42

  // JSON Web Tokens, plain and in base64
  ['ey', /[\w-]{11,2000}\.ey[\w/-]{11,32768}\.[\w/-]{0,32768}/y],
  ['ZXlK', atLeast(48, BASE64)],
];

const REST = new Map(FORMATS.flatMap(([prefixes, rest]) => prefixes.split(' ').map((prefix) => [prefix, rest])));
/** Plain words only, which V8 searches for as one tree. The longer of two that begin alike comes first. */
const PREFIX = new RegExp([...REST.keys()].sort().reverse().join('|').replaceAll('.', '\\.'), 'g');
/** These cannot be the end of another word. */
const UNMISTAKABLE = /^(?:sk-(?:ant|proj)-|github_pat_)$/;

/** A name may begin like a key, as `sk-admin-dashboard-redesign-2024` does. AWS's ids are too short to tell. */
const isKey = (prefix: string, rest: string): boolean =>
  prefix === 'AKIA' || (prefix === 'ASIA' ? !rest.startsWith('PAC') : isGenerated(rest));

/** `runs` are the stretches of the text that could hold a key. */
export function findPrefixedKeys(text: string, runs: Span[]): Span[] {
  const keys: Span[] = [];
  for (const run of runs)
    eachMatch(PREFIX, text.slice(run.start, run.end), ({ 0: prefix, index }) => {
      const start = run.start + index;
      if (start < (keys.at(-1)?.end ?? 0) || !(startsWord(text, start) || UNMISTAKABLE.test(prefix))) return;
      const rest = REST.get(prefix) as RegExp;
      rest.lastIndex = start + prefix.length;
      if (rest.test(text) && isKey(prefix, text.slice(start + prefix.length, rest.lastIndex)))
        keys.push({ start, end: rest.lastIndex });
    });
  return keys;
}

/** Services whose keys have no prefix, and are often filed under the service's name alone. */
const SERVICES = [
  'adafruit airtable algolia asana atlassian cloudflare codecov cohere coinbase confluent contentful datadog dropbox',
  'fastly finnhub flickr heroku hubspot intercom kraken kucoin launchdarkly mailchimp mailgun mapbox mistral netlify',
  'newrelic okta openweather plaid rapidapi sendbird serpapi snyk twitch typeform zendesk',
].flatMap((names) => names.split(' '));
const SHORTEST_UNPREFIXED = 20;

export const isServiceKey = (label: string, value: string): boolean =>
  value.length >= SHORTEST_UNPREFIXED && SERVICES.includes(label.toLowerCase().replace(/^.* |[-_]api$|[-_]/g, ''));

/** The names of these label other things too, as in `github: <commit>`, so they count only beside `key` or `token`. */
const VENDORS = new Set(
  [
    ...SERVICES,
    'anthropic aws azure bitbucket claude deepl discord exa gemini github gitlab google groq messagebird npm openai',
    'pinecone postmark railway scaleway sendgrid sentry slack squarespace stripe tavily telegram twilio vault vercel',
  ].flatMap((names) => names.split(' ')),
);

/** True if some words of a name such as `my_open_ai` are a vendor's. */
export const isVendor = (name: string): boolean =>
  name.split('_').some((word, at, words) => VENDORS.has(word) || VENDORS.has(word + words[at + 1]));
