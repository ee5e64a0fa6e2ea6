import { eachMatch, groupSpans, type Span } from '../core/edit.js';
import { findPrefixedKeys } from './key-formats.js';
import { findInField, findLabelled, findShortLabelled } from './labelled.js';
import { isGenerated, looksRandom } from './randomness.js';

/** Shorter values could be ordinary words. */
export const SHORTEST_SECRET = 12;

export interface Found extends Span {
  kind: string;
  /** For a known secret: its variable, and its plain spelling. */
  variable?: string;
  secret?: string;
  /** True if only a label gives it away, so that it may be a value that a model made up. */
  isLabelled?: boolean;
}

/** Every key is a run of at least this many of these characters. */
const SHORTEST_KEY = 20;
const IS_IN_KEY = Uint8Array.from({ length: 128 }, (_, code) => Number(/[\w.+/=:~-]/.test(String.fromCharCode(code))));

/** Query parameters that carry a credential, or sign a URL. */
const PARAMETERS =
  'key|api[-_]?key|authorization|subscription-key|(?:access_|refresh_|id_|auth_)?token|client_secret|password|sig|signature|' +
  'x-(?:amz|goog)-(?:signature|credential|security-token)|awsaccesskeyid|googleaccessid';
const SIGNS_URL = /^(?:sig|x-|aws|google)/i;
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
  /**
   * The pattern is tried only on a text that has this, or with `isInRun` on one whose long runs have it.
   * The rarer its first character, the quicker the search.
   */
  needs: string;
  isInRun?: boolean;
  isLabelled?: boolean;
  /** The group is the secret. */
  pattern: RegExp;
  isSecret?(value: string): boolean;
}

/** Secrets known by what stands around them. */
const IN_CONTEXT: InContext[] = [
  {
    kind: 'password',
    needs: '://',
    isLabelled: true,
    pattern: /:\/\/[^\s/:@"']{0,100}:(?!\$|\d+[?#])([^\s/"'<>{}]{12,200}?)@(?![^\s/"'<>,;?]{0,100}@)/dg,
  },
  // MySQL in Go
  { kind: 'password', needs: '@tcp(', isLabelled: true, pattern: /\w:(?!\$|\/\/)([^\s:"'<>{}]{12,200})@tcp\(/dg },
  {
    kind: 'password',
    needs: 'Basic ',
    isLabelled: true,
    pattern: /[Aa]uthorization\W{1,8}Basic ([A-Za-z\d+/]{14,4096}={0,2})/dg,
  },
  {
    kind: 'token',
    needs: '://',
    isInRun: true,
    isLabelled: true,
    pattern: /https?:\/\/([\w-]{20,200})(?::|:x-oauth-basic)?@/dg,
    isSecret: isGenerated,
  },
  { kind: 'token', needs: 'k.com', pattern: /hooks\.slack\.com(?:\\?\/\w+){3}\\?\/(\w{20,200})/dg },
  // Discord
  { kind: 'token', needs: 'webhooks/', isInRun: true, pattern: /\/api\/webhooks\/\d{17,20}\/([\w-]{60,80})/dg },
  { kind: 'token', needs: ':AA', isInRun: true, pattern: /\d{8}:(AA[\w-]{33})(?![\w-])/dg }, // Telegram
  {
    kind: 'token',
    needs: '|',
    isInRun: true,
    pattern: /\b\d{15,16}\|([\w-]{27,40})(?![\w-])/dg,
    isSecret: isGenerated,
  }, // Facebook
  { kind: 'token', needs: 'webhookb2/', isInRun: true, pattern: /\/webhookb2\/([\w@/-]{100,300})/dg }, // Teams
  { kind: 'password', needs: 'bsys.com', pattern: /:\/\/([\da-f]{8}:[\da-f]{8})@\w+\.contribsys\.com/dg }, // Sidekiq
  { kind: 'key', needs: 'Q~', isInRun: true, pattern: /([\w.~]{3}\dQ~[\w.~-]{31,34})/dg }, // Microsoft Entra
  { kind: 'key', needs: '.atlasv1.', isInRun: true, pattern: /(\w{14}\.atlasv1\.[\w=-]{60,200})/dg }, // Terraform
  { kind: 'key', needs: '_mmk', isInRun: true, pattern: /([A-Za-z\d]{6}_[A-Za-z\d]{29}_mmk)/dg }, // MaxMind
  {
    kind: 'key',
    needs: '.acc',
    isInRun: true,
    pattern: /\.acc[-_][\w-]{10,32}\.([\w+/=-]{30,200})/dg,
    isSecret: isGenerated,
  }, // Authress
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
  /** Each run with the character before it. */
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
      joined += `${text.slice(Math.max(0, start - 1), at)} `;
    }
    start = at + 1;
  }
  return { spans, joined };
}

function findKeys(text: string, runs: Runs): Found[] {
  const spans = findPrefixedKeys(text, runs.spans);
  const isAllBase64 = spans.length > 0 && isBase64(text);
  return spans
    .filter(({ start, end }) => !(isAllBase64 && text.length > (end - start) * 2) && !followsBase64(text, start))
    .map((span) => ({ ...span, kind: 'key' }));
}

const LONG_VALUE = /[\w%+/=.~\\-]{12}/y;

/** True if an `=` has enough after it to be a secret. In code, a space follows most. */
function hasLongValue(text: string): boolean {
  for (let at = text.indexOf('='); at >= 0; at = text.indexOf('=', at + 1)) {
    LONG_VALUE.lastIndex = at + 1;
    if (text[at + 1] !== ' ' && LONG_VALUE.test(text)) return true;
  }
  return false;
}

/** `field` is the name under which the text stands in JSON. */
export function findShapes(text: string, runs: Runs, field = ''): Found[] {
  const found = findKeys(text, runs);
  if (hasLongValue(text) || text.includes('\\u003')) {
    eachMatch(PARAMETER, text, ({ 0: whole, 1: name = '', 2: value = '', index }) => {
      const end = index + whole.length;
      const isSecret = looksRandom(value) && isCredentialParameter(name, value.replace(/%2f|\\\//gi, '/'), false);
      if (isSecret)
        found.push({ kind: 'signature', start: end - value.length, end, isLabelled: !SIGNS_URL.test(name) });
    });
  }
  for (const spans of [findLabelled(text, runs.spans), findInField(field, text, runs.spans), findShortLabelled(text)])
    for (const span of spans) found.push({ ...span, isLabelled: true });
  for (const { kind, needs, isInRun, isLabelled, pattern, isSecret = looksRandom } of runs.joined
    ? IN_CONTEXT
    : PASSWORDS) {
    if (!(isInRun ? runs.joined : text).includes(needs)) continue;
    eachMatch(pattern, text, (match) => {
      if (isSecret(match[1] as string)) found.push(...groupSpans(match).map((span) => ({ ...span, kind, isLabelled })));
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
