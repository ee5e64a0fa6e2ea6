import { eachMatch, groupSpans, type Span, startsWord } from '../core/edit.js';
import { findInField, findLabelled, findPasswords } from './labelled.js';
import { isGenerated, looksRandom } from './randomness.js';

/** Shorter values could be ordinary words. */
export const SHORTEST_SECRET = 12;

export interface Found extends Span {
  kind: string;
  /** For a known secret: its variable, and its plain spelling. */
  variable?: string;
  secret?: string;
}

/** A count with no upper end overflows V8's stack on megabytes of base64, where any short prefix turns up. */
const bounded = (source: string): string => source.replace(/\{(\d+),\}/g, '{$1,32768}');

/** Each begins with a literal, which keeps the one combined pattern quick. */
const KEY_SHAPES = [
  /sk-(?:ant|proj|svcacct|admin|or-v1|lf)-[\w-]{20,}/, // Anthropic, OpenAI, OpenRouter, Langfuse
  /sk-[A-Za-z0-9]{20,}/, // older OpenAI keys, DeepSeek, LiteLLM
  /[sr]k_(?:live|test)_[A-Za-z0-9]{20,}/, // Stripe
  /whsec_[A-Za-z0-9+/]{24,}=*/, // signs webhooks
  /ek_[a-z0-9]{24,}/, // OpenAI's short-lived client secrets
  /AIza[\w-]{35}/,
  /ya29\.[\w.-]{30,}[\w-]/,
  /GOCSPX-[\w-]{24,}/,
  /gsk_[A-Za-z0-9]{40,}/,
  /xai-[A-Za-z0-9]{40,}/,
  /pplx-[A-Za-z0-9]{40,}/,
  /tvly-[\w-]{28,}/,
  /nvapi-[\w-]{40,}/,
  /lsv2_(?:pt|sk)_\w{32,}/,
  /hf_[A-Za-z0-9]{30,}/,
  /npm_[A-Za-z0-9]{36}/,
  /pypi-AgE[\w-]{50,}/,
  /gh[pousr]_[A-Za-z0-9]{36,}/,
  /github_pat_\w{40,}/,
  /gl(?:pat|rt)-[\w-]{20,}/,
  /x(?:ox[abeprs]|app)-[\w-]{20,}/,
  /SG\.[\w-]{22}\.[\w-]{43}/,
  /hvs\.[\w-]{24,}/, // Vault
  /lin_api_\w{32,}/,
  /ntn_\w{40,}/,
  /sb_secret_[\w-]{24,}/,
  /dckr_pat_[\w-]{24,}/,
  /shp(?:at|ss)_[a-f\d]{32}/,
  /dapi[a-f\d]{32}/, // Databricks
  /A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])/,
  /ABSK[A-Za-z0-9+/]{60,}=*/,
  /bedrock-api-key-[A-Za-z0-9+/]{40,}=*/,
  /eyJ[\w-]{10,2000}\.eyJ[\w-]{10,}\.[\w-]{10,}/, // a JSON Web Token
];
const KEY = new RegExp(KEY_SHAPES.map((shape) => bounded(shape.source)).join('|'), 'g');
/** Every key is a run of at least this many of these characters. */
const SHORTEST_KEY = 20;
const IS_IN_KEY = Uint8Array.from({ length: 128 }, (_, code) => Number(/[\w.+/=:~-]/.test(String.fromCharCode(code))));

/** Query parameters that carry a credential, or sign a URL. */
const PARAMETERS =
  'key|api[-_]?key|authorization|subscription-key|(?:access_|refresh_|id_|auth_)?token|client_secret|password|sig|signature|' +
  'x-(?:amz|goog)-(?:signature|credential|security-token)|awsaccesskeyid|googleaccessid';
const CREDENTIAL_PARAMETER = new RegExp(`^(?:${PARAMETERS})$`, 'i');

/** `/`, `+` and `=` as JSON encoders write them. */
const ESCAPED = /\\{1,3}(?:\/|u00(?:2b|2f|3d))/.source;

/** In a URL, however it was escaped, or in a form. */
const PARAMETER = new RegExp(
  `(?:^|[?&]|&amp;|\\\\u0026)(${PARAMETERS})(?:=|\\\\+u003d)((?:[\\w%+/=.~-]|${ESCAPED}){11,32768}(?:[\\w%+/=~-]|${ESCAPED}))`,
  'gi',
);

const PEM_INSIDE = /(?:(?!-----).)/.source;
const PEM_BREAK = /(?:\s|\\{1,4}[nr])/.source;
/** Between the lines of a key there may be line numbers, quotes or a diff's signs. */
const PEM_TO_END = `${PEM_INSIDE}{0,16000}?(?=${PEM_BREAK}{0,16}-{5,6}END)`;
const PEM_CUT_OFF = String.raw`(?:[\w+/=]|\\{1,7}/|${PEM_BREAK}{1,16}(?:\S{1,8}\s?)??(?=[A-Za-z\d+/]{40})){0,8000}`;
const PEM = new RegExp(
  String.raw`-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----${PEM_INSIDE}{0,200}?(?<!\\)` +
    String.raw`([A-Za-z\d+/](?:[A-Za-z\d+]|\\{0,7}/){39}(?:${PEM_TO_END}|${PEM_CUT_OFF}))`,
  'dgs',
);

interface InContext {
  kind: string;
  /** The pattern is tried only on a text that has this, or with `isInRun` on one whose long runs have it. */
  needs: string;
  isInRun?: boolean;
  /** The group is the secret. */
  pattern: RegExp;
  isSecret?(value: string): boolean;
}

/** Secrets known by what stands around them. */
const IN_CONTEXT: InContext[] = [
  {
    kind: 'password',
    needs: '://',
    pattern: /:\/\/[^\s/:@"']{0,100}:(?!\$|\d+[?#])([^\s/"'<>{}]{12,200}?)@(?![^\s/"'<>,;?]{0,100}@)/dg,
  },
  { kind: 'password', needs: 'Basic ', pattern: /[Aa]uthorization\W{1,8}Basic ([A-Za-z\d+/]{14,4096}={0,2})/dg },
  {
    kind: 'token',
    needs: '://',
    isInRun: true,
    pattern: /https?:\/\/([\w-]{20,200})(?::|:x-oauth-basic)?@/dg,
    isSecret: isGenerated,
  },
  { kind: 'token', needs: 'hooks.slack.com', pattern: /hooks\.slack\.com(?:\\?\/\w+){3}\\?\/(\w{20,200})/dg },
  { kind: 'token', needs: '/api/webhooks/', isInRun: true, pattern: /\/api\/webhooks\/\d{17,20}\/([\w-]{60,80})/dg }, // Discord
  { kind: 'token', needs: ':AA', isInRun: true, pattern: /\d{8}:(AA[\w-]{33})(?![\w-])/dg }, // Telegram
  { kind: 'private_key', needs: 'PRIVATE KEY', pattern: PEM },
];
/** The others make a long run. */
const PASSWORDS = IN_CONTEXT.filter(({ kind }) => kind === 'password');

export const isBase64 = (text: string): boolean =>
  text.length >= 128 && /^(?:data:[^,]{0,100},)?[A-Za-z0-9+/]+={0,2}$/.test(text);

/** In base64, any short prefix turns up by chance. */
function followsBase64(text: string, index: number): boolean {
  const before = text.slice(Math.max(0, index - 48), index);
  return /^[\w+/-]{48}$/.test(before) && (before.match(/[A-Z]/g)?.length ?? 0) > 8 && /[a-z]/.test(before);
}

/** The stretches of a text that could hold a key. Most texts have few, so a search of `joined` rules out most keys. */
export interface Runs {
  spans: Span[];
  joined: string;
}

const isInKey = (code: number): boolean => code < 128 && IS_IN_KEY[code] === 1;

/** True if each occurrence of the secret lies inside a run. */
export const fillsRun = (secret: string): boolean =>
  secret.length >= SHORTEST_KEY && [...secret].every((character) => isInKey(character.charCodeAt(0)));

/** It looks at a few characters in every twenty, so it is far quicker than any search for a key. */
export function longRuns(text: string, shortest = SHORTEST_KEY): Runs {
  const spans: Span[] = [];
  let joined = '';
  for (let start = 0; start + shortest <= text.length; ) {
    let at = start + shortest - 1;
    while (at >= start && isInKey(text.charCodeAt(at))) at--;
    if (at < start) {
      for (at = start + shortest; at < text.length && isInKey(text.charCodeAt(at)); ) at++;
      spans.push({ start, end: at });
      joined += `${text.slice(start, at)} `;
    }
    start = at + 1;
  }
  return { spans, joined };
}

/** A name may begin like a key, as `sk-admin-dashboard-redesign-2024` does. AWS's ids are too short to tell. */
const isKey = (key: string): boolean =>
  /^A[KS]IA/.test(key) ? !key.startsWith('ASIAPAC') : isGenerated(key.replace(/^[a-z]+[-_]/, ''));

/** `field` is the name under which the text stands in JSON. */
export function findShapes(text: string, runs: Runs, field = ''): Found[] {
  const found: Found[] = [];
  let isAllBase64: boolean | undefined;
  for (const run of !runs.joined || runs.joined.search(KEY) < 0 ? [] : runs.spans)
    eachMatch(KEY, text.slice(run.start, run.end), ({ 0: key, index: offset }) => {
      const index = run.start + offset;
      const isAlone = startsWord(text, index) || /^(?:sk-(?:ant|proj)-|github_pat_)/.test(key);
      isAllBase64 ??= isBase64(text);
      const isChance = (isAllBase64 && text.length > key.length * 2) || followsBase64(text, index);
      if (isAlone && !isChance && isKey(key)) found.push({ kind: 'key', start: index, end: index + key.length });
    });
  if ((text.includes('=') && /=[\w%+/=.~\\-]{12}/.test(text)) || text.includes('\\u003')) {
    eachMatch(PARAMETER, text, ({ 0: whole, 1: name = '', 2: value = '', index }) => {
      const end = index + whole.length;
      const isSecret = looksRandom(value) && isCredentialParameter(name, value.replace(/%2f|\\\//gi, '/'), false);
      if (isSecret) found.push({ kind: 'signature', start: end - value.length, end });
    });
  }
  for (const span of findLabelled(text, runs.spans)) found.push(span);
  for (const span of findInField(field, text, runs.spans)) found.push(span);
  for (const span of findPasswords(text)) found.push(span);
  for (const { kind, needs, isInRun, pattern, isSecret = looksRandom } of runs.joined ? IN_CONTEXT : PASSWORDS) {
    if (!(isInRun ? runs.joined : text).includes(needs)) continue;
    eachMatch(pattern, text, (match) => {
      if (isSecret(match[1] as string)) found.push(...groupSpans(match).map((span) => ({ ...span, kind })));
    });
  }
  return found;
}

/** At a provider, `key` is the API key. In another API it may name a thing, as in `?key=colour`, and is then content. */
export function isCredentialParameter(name: string, value: string, isProvider: boolean): boolean {
  if (!CREDENTIAL_PARAMETER.test(name)) return false;
  if (value.startsWith('REDACTED__')) return true;
  if (/^authorization$/i.test(name)) return /^Bearer\b/.test(value);
  if (/^sig(?:nature)?$/i.test(name)) return value.length >= SHORTEST_SECRET && isGenerated(value);
  const isAmbiguous = /^(?:key|token)$/i.test(name) && !(isProvider && name === 'key');
  return !isAmbiguous || (value.length >= 20 && isGenerated(value) && !/[/:]\w+[/:.]/.test(value));
}
