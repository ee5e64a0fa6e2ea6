// Secrets of no shape of their own, known by the label in front of them.
import type { Span } from '../core/edit.js';
import { isServiceKey } from './key-formats.js';
import { eachLabelEnd, nextItem } from './label-ends.js';
import { isSecretField, meaningOf, takesUuidAsId } from './label-names.js';
import { type Label, labelBefore, mayFollowLabel } from './labels.js';
import { isGenerated, looksRandom } from './randomness.js';

/** A `token` is generated, and a `password` may be words. */
interface Labelled extends Span {
  kind: 'token' | 'password';
}

const VALUE = /(?:[\w.~+/%-]|\\{1,3}\/){11,32768}[\w~+/-]={0,2}(?![\w(])/y;
/** A value with other signs counts if it fills its quotes or its line. Outside a variable, brackets mean code. */
const WITH_SIGNS = new RegExp(
  [
    /(?<=["'])[\w-][\w!#-&(-/:-@^|~]{11,200}(?=\\{0,7}["'])/.source,
    /(?<=[A-Z]=)\w[\w!#-&(-+./:=?@^~-]{11,200}(?<![.:)*])(?=[.:)*]{0,3}(?:$|[\r\n]|\\[rn]))/.source,
    /\w[\w!#-%*+./:=@^~-]{11,200}(?<![.:*])(?=[.:*]{0,3}(?:$|[\r\n]|\\[rn]))/.source,
  ].join('|'),
  'y',
);

/** npm and Docker keep `user:password` in base64. */
const LOGIN_FIELDS = ['auth', '_auth'];
const isLogin = (value: string): boolean => /^[!-~]+:[!-~]+$/.test(Buffer.from(value, 'base64').toString('latin1'));

/** What stands behind a secret's label, and yet is none. */
const ORDINARY = [
  /^(?:~|\.\.?)\/|^\/(?:run|etc|var|home|mnt|opt)\//, // a path
  /^[\w/-]+\.(?:pem|key|crt|p12|json|ya?ml|txt|[jt]sx?|py|go)$/, // a file
  /^[A-Z]+(?:_[A-Z\d]+)+$/, // a variable
  /^[a-z_]{2,}\d*\.[A-Za-z_.]+\w{0,24}(?:[,)]|\[.*)?$/, // a member of an object
  /^[A-Z][A-Za-z]{1,24}(?:\.[A-Z][A-Za-z]{1,24})+$/, // a type in a namespace
  /^\/?[a-z]{3,}\/[a-z\d_.-]+\/[a-z\d_.-]+\//, // a cloud's resource
  /^arn:|^[a-z+]+:\/\//, // an address
  /^[a-z]+\.(?:io|com|dev)\//, // an image
  /^\d{4}-\d\d-\d\dT\d\d(?::|$)/, // a time
  /^[v~]?\d{1,4}\.\d{1,4}\.\d{1,4}[-+]/, // a version
  /^sha(?:1|256|384|512)-/, // a checksum in a lock file
];
const isOrdinary = (value: string): boolean => ORDINARY.some((each) => each.test(value));

function valueAt(text: string, start: number, pattern: RegExp): string {
  pattern.lastIndex = start;
  return pattern.exec(text)?.[0] ?? '';
}

/** Query parameters that are ids elsewhere, with the form that the key has. */
const KEY_PARAMETERS = [
  /[?&;](?:appid|APPID|app_id|ak)=[A-Za-z\d]{32}$/, // OpenWeather, Open Exchange Rates, Baidu
  /[?&;]appid=[A-Z\d]{6}-[A-Z\d]{10}$/, // Wolfram Alpha
  /[?&;]code=[\w/+%-]{50,}=*$/, // Azure Functions
  /[?&;]auth=[\w.-]{20,}$/, // Firebase
];
/** A resource that is named after its kind, as in "secret db-7f9c8d6b5-x2k4p". */
const RESOURCE = /^(?:[a-z]+-)+[a-z\d]{5,10}(?:-[a-z\d]{5})?$/;
/** Plaid's `access-development-…` has enough letters to read as words. */
const ENDS_IN_UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** A tokenizer's tokens are shorter, and so are many ids. */
const SHORTEST_IN_DOUBT = 16;
/** A ULID or MongoDB's id. */
const ID = /^(?:[0-7][\dA-HJKMNP-TV-Z]{25}|[\da-f]{24})$/;
/** A coin's address, in hex or base58. Behind `key`, the same form is a wallet's private key. */
const ADDRESS = /^(?:0x[\da-fA-F]+|[1-9A-HJ-NP-Za-km-z]{44})$/;

function hasFormOfId(name: string, value: string): boolean {
  if (ENDS_IN_UUID.test(value)) return takesUuidAsId(name);
  // An id may begin with its kind, as in `cus_…`.
  const bare = value.replace(/^[A-Za-z]{2,12}[_:-]/, '');
  return bare.length < SHORTEST_IN_DOUBT || ID.test(bare) || (/tokens?$/i.test(name) && ADDRESS.test(value));
}

function meansSecret({ name, isProse }: Label, value: string, before: string): boolean {
  if (!name) return true;
  if (LOGIN_FIELDS.includes(name) && isLogin(value)) return true;
  const meaning = meaningOf(name);
  if (meaning === 'other') return isServiceKey(name, value) || KEY_PARAMETERS.some((each) => each.test(before + value));
  if (meaning === 'doubtful' && hasFormOfId(name, value)) return false;
  return !(isProse && RESOURCE.test(value)) && (name !== 'token' || value.length >= SHORTEST_IN_DOUBT);
}

const CALL = /(?<!["'])([A-Za-z_][\w.]{0,100})\((?:[^\n]{0,200}\)[;,]?)?(?:$|\s|\\n|["'`])/y;

/** True of `getPassword2FromVault()`. A password may have brackets too, but then no name stands before them. */
function isCall(text: string, start: number): boolean {
  CALL.lastIndex = start;
  const callee = CALL.exec(text)?.[1];
  return !!callee && /[a-z][A-Z_.]/.test(callee) && !isGenerated(callee.replace(/\d+/, ''));
}

/** `listLabel` is given for an item of a list. */
function addLabelled(text: string, start: number, found: Labelled[], listLabel?: Label): void {
  const plain = valueAt(text, start, VALUE);
  const after = text[start + plain.length] ?? ' ';
  const whole = /[\s"']/.test(after) ? '' : valueAt(text, start, WITH_SIGNS);
  // Signs alone at its end may be a sentence's.
  const value = whole && /\w/.test(whole.slice(plain.length)) ? whole : plain;
  // The cheaper tests come first, as most places hold no secret.
  const label = value && looksRandom(value) && (listLabel ?? labelBefore(text, start));
  if (!label || !meansSecret(label, value, text.slice(Math.max(0, start - 8), start))) return;
  const kind = isGenerated(value) ? 'token' : (label.isBearer || ENDS_IN_UUID.test(value)) && 'password';
  if (kind && !isOrdinary(value) && !isCall(text, start)) found.push({ kind, start, end: start + value.length });
}

/** The placeholders of secrets that a request may show before anything marks them as such. */
export const isLabelledPlaceholder = (text: string): boolean =>
  /^REDACTED__(?:token|password|signature|credential)_/.test(text);

/** True if the value could have got such a placeholder. Only a token is sure to be generated. */
export const mayStandFor = (placeholder: string, value: string): boolean =>
  isLabelledPlaceholder(placeholder) &&
  /^[^\s"]+$/.test(value) &&
  (placeholder.includes('token') ? isGenerated : looksRandom)(value);

/** A label that shares a run with its value ends within this many characters. */
const LONGEST_LABEL = 128;
const SIGNS = ['=', ':'];
/** Each line of a log begins with one. */
const TIME = /\d{4}-\d\d-\d\dT[\d:.+-]{8,24}Z?/y;

/** It looks only at the starts of long runs, and behind each `=` and `:` in them. */
export function findLabelled(text: string, runs: Span[]): Labelled[] {
  const found: Labelled[] = [];
  for (const { start, end } of runs) {
    TIME.lastIndex = start;
    if (TIME.test(text) && TIME.lastIndex === end) continue;
    if (mayFollowLabel(text, start)) addLabelled(text, start, found);
    const head = text.slice(start, Math.min(end, start + LONGEST_LABEL));
    for (const sign of SIGNS)
      for (let at = head.indexOf(sign); at >= 0; at = head.indexOf(sign, at + 1))
        addLabelled(text, start + at + 1, found);
  }
  return found;
}

const HEADER = /(?:auth|authorization|cookie)$/i;

/** In parsed JSON, the label is the name of the field. */
export function findInField(name: string, text: string, runs: Span[]): Labelled[] {
  if (!name || !(isSecretField(name) || (runs.length && HEADER.test(name)))) return [];
  const label = `${name}: "`;
  const moved = <T extends Span>(spans: T[], by: number): T[] =>
    spans.map((span) => ({ ...span, start: span.start + by, end: span.end + by }));
  const starts = moved(runs[0]?.start === 0 ? runs : [{ start: 0, end: 0 }, ...runs], label.length);
  return moved(findLabelled(`${label}${text}"`, starts), -label.length);
}

/** In a variable or a connection string, what a person has typed is a value too, and not a name from code. */
const TYPED = /(?<=PASSWORD=["']?|;Password=)[^\s"'`;\\$<{%][^\s"'`;\\(<{]{11,200}/y;

/** A bracket, YAML's dash, or a plural as in `API_KEYS=a,b`. */
const MAY_OPEN_LIST = /\[|- |^s/i;

/** Values that are too short to make a long run, or have signs that break one. */
export function findShortLabelled(text: string): Labelled[] {
  const found: Labelled[] = [];
  let listEnd = 0;
  eachLabelEnd(text, (start, afterStem) => {
    addLabelled(text, start, found);
    const typed = valueAt(text, start, TYPED);
    if (/\d/.test(typed) && !isOrdinary(typed) && !isCall(text, start))
      found.push({ kind: 'password', start, end: start + typed.length });
    if (start > listEnd && MAY_OPEN_LIST.test(afterStem)) listEnd = addLaterItems(text, start, found) ?? listEnd;
  });
  return found;
}

/** If a labelled list begins at `start`, adds its other items and says where the last begins. */
function addLaterItems(text: string, start: number, found: Labelled[]): number | undefined {
  let at = nextItem(text, start);
  const label = at && labelBefore(text, start);
  if (!label || !(label.isList || /(?:key|token|secret)s$/i.test(label.name ?? ''))) return undefined;
  let last = start;
  for (; at; at = nextItem(text, at)) {
    addLabelled(text, at, found, label);
    last = at;
  }
  return last;
}

/** Tells whether a value stands behind a secret's label in the texts. It reads them only once a value could. */
export function labelledIn(texts: string[]): (value: string) => boolean {
  let values: Set<string> | undefined;
  return (value) => {
    if (!/^\S{12,}$/.test(value) || !looksRandom(value)) return false;
    values ??= new Set(
      texts.flatMap((text) => findShortLabelled(text).map(({ start, end }) => text.slice(start, end))),
    );
    return values.has(value);
  };
}
