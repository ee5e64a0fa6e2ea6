import { eachMatch, groupSpans, type Span, startsWord } from '../core/edit.js';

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
  /sk-(?:ant|proj|svcacct|admin|or-v1)-[\w-]{20,}/, // Anthropic, OpenAI, OpenRouter
  /sk-[A-Za-z0-9]{20,}/, // older OpenAI keys, DeepSeek, LiteLLM
  /[sr]k_(?:live|test)_[A-Za-z0-9]{20,}/, // Stripe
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
  /glpat-[\w-]{20,}/,
  /xox[abeprs]-[\w-]{20,}/,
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
  'key|api[-_]?key|subscription-key|(?:access_|refresh_|id_|auth_)?token|client_secret|password|sig|signature|' +
  'x-(?:amz|goog)-(?:signature|credential|security-token)|awsaccesskeyid|googleaccessid';
const CREDENTIAL_PARAMETER = new RegExp(`^(?:${PARAMETERS})$`, 'i');

/** `/`, `+` and `=` as JSON encoders write them. */
const ESCAPED = /\\{1,3}(?:\/|u00(?:2b|2f|3d))/.source;

/** In a URL, however it was escaped, or in a form. */
const PARAMETER = new RegExp(
  `(?:^|[?&]|&amp;|\\\\u0026)(${PARAMETERS})(?:=|\\\\+u003d)((?:[\\w%+/=.~-]|${ESCAPED}){11,32768}(?:[\\w%+/=~-]|${ESCAPED}))`,
  'gi',
);

/** Secrets known by what stands before them. The group is the secret. */
const IN_CONTEXT: { kind: string; needs: string; pattern: RegExp }[] = [
  { kind: 'password', needs: '://', pattern: /:\/\/[^\s/:@"']{0,100}:([^\s/@"'<>{}$]{12,200})@/dg },
  { kind: 'token', needs: 'hooks.slack.com', pattern: /hooks\.slack\.com(?:\\?\/\w+){3}\\?\/(\w{20,200})/dg },
  { kind: 'token', needs: 'Bearer ', pattern: /Bearer ([\w.~+/-]{19,32768}[\w~+/-]=*)/dg },
  { kind: 'password', needs: 'Basic ', pattern: /[Aa]uthorization\W{1,8}Basic ([A-Za-z\d+/]{14,4096}={0,2})/dg },
  {
    kind: 'private_key',
    needs: 'PRIVATE KEY',
    pattern: /-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s|\\+[nr])*([\w+/=](?:[\w+/=\s\\:,]|-(?!-)){38,8000}[\w+/=])/dg,
  },
];

/** Made-up keys in prose, such as `sk-xxxxxxxx` or `YOUR_API_KEY`, are not secrets. */
export const looksRandom = (text: string): boolean =>
  /\d/.test(text) || (/[a-z][A-Z]/.test(text) && /[A-Z][a-z]/.test(text));

export const isBase64 = (text: string): boolean =>
  text.length >= 128 && /^(?:data:[^,]{0,100},)?[A-Za-z0-9+/]+={0,2}$/.test(text);

/** In megabytes of base64, any short prefix turns up by chance. */
function isInsideBase64(text: string, index: number, length: number): boolean {
  if (text.length > length * 2 && isBase64(text)) return true;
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
export function longRuns(text: string): Runs {
  const spans: Span[] = [];
  let joined = '';
  for (let start = 0; start + SHORTEST_KEY <= text.length; ) {
    let at = start + SHORTEST_KEY - 1;
    while (at >= start && isInKey(text.charCodeAt(at))) at--;
    if (at < start) {
      for (at = start + SHORTEST_KEY; at < text.length && isInKey(text.charCodeAt(at)); ) at++;
      spans.push({ start, end: at });
      joined += `${text.slice(start, at)} `;
    }
    start = at + 1;
  }
  return { spans, joined };
}

export function findShapes(text: string, runs: Runs): Found[] {
  const found: Found[] = [];
  for (const run of runs.joined.search(KEY) < 0 ? [] : runs.spans)
    eachMatch(KEY, text.slice(run.start, run.end), ({ 0: key, index: offset }) => {
      const index = run.start + offset;
      const isAlone = startsWord(text, index) || /^(?:sk-(?:ant|proj)-|github_pat_)/.test(key);
      if (isAlone && !isInsideBase64(text, index, key.length) && (looksRandom(key) || /^A[KS]IA/.test(key))) {
        found.push({ kind: 'key', start: index, end: index + key.length });
      }
    });
  if ((text.includes('=') && /=[\w%+/=.~\\-]{12}/.test(text)) || text.includes('\\u003')) {
    eachMatch(PARAMETER, text, ({ 0: whole, 1: name = '', 2: value = '', index }) => {
      const end = index + whole.length;
      const isSecret = looksRandom(value) && isCredentialParameter(name, value.replace(/%2f|\\\//gi, '/'), false);
      if (isSecret) found.push({ kind: 'signature', start: end - value.length, end });
    });
  }
  for (const { kind, needs, pattern } of IN_CONTEXT) {
    if (!text.includes(needs)) continue;
    eachMatch(pattern, text, (match) => {
      if (looksRandom(match[1] as string)) found.push(...groupSpans(match).map((span) => ({ ...span, kind })));
    });
  }
  return found;
}

/** At a provider, `key` is the API key. In another API it may name a thing, as in `?key=colour`, and is then content. */
export function isCredentialParameter(name: string, value: string, isProvider: boolean): boolean {
  if (!CREDENTIAL_PARAMETER.test(name)) return false;
  if (value.startsWith('REDACTED__')) return true;
  if (/^sig(?:nature)?$/i.test(name)) return value.length >= SHORTEST_SECRET && looksRandom(value);
  const isAmbiguous = /^(?:key|token)$/i.test(name) && !(isProvider && name === 'key');
  return !isAmbiguous || (value.length >= 20 && looksRandom(value) && !/[/:]\w+[/:.]/.test(value));
}
