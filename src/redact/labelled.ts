// Secrets of no shape of their own, known by the label in front of them.
import { eachMatch, type Span } from '../core/edit.js';
import { isSecretField } from './names.js';
import { isGenerated, looksRandom } from './randomness.js';

/** A `token` is generated, and a `password` may be words. */
interface Labelled extends Span {
  kind: 'token' | 'password';
}

const QUOTE = /(?:\\{0,7}["'`])?/.source;
const NAME = /(API [Kk]ey|[\w.-]{0,60}[A-Za-z](?:_\d)?)/.source;
/** After a name: the rest of a `name` and `value` pair, of a subscript, or a type. */
const AFTER_NAME = ` provided|${QUOTE},?(?:\\s|\\\\n){0,40}${QUOTE}value|${QUOTE}\\]|: str(?:ing)?`;
const ASSIGNS = `(?:${AFTER_NAME})?${QUOTE} {0,40}(?::|=>?|:=) {0,40}${QUOTE}`;

/** Each ends where the value begins. The first that fits counts. A `NAME` must be a secret's. */
const LABELS = [
  /([Bb]earer) /.source,
  /(?<!pre|payment|card)(?:[Aa]uthorization|AUTHORIZATION)\W{0,4}[:=]\W{0,5}(?:[A-Za-z-]{3,10} )?/.source,
  /\blogin \S{1,80}\s{1,8}password /.source, // .netrc
  /\buser:(?:\s|\\n){1,16}token: /.source, // kubeconfig
  /\bcurl [^\n]{0,200}(?:-u|--user) ["']?[\w.@-]{0,80}:/.source,
  /[Cc]ookie\W{1,8}(?:[^\n]{0,400}; )?[\w.-]{0,40}(?:[Ss]ess|SESS|sid(?!e)|token|auth(?!or))[\w.-]{0,20}=/.source,
  `${NAME}(?:${ASSIGNS}| [|?]{2} ${QUOTE})`, // or a default
  `\\w\\(${QUOTE}${NAME}\\\\{0,7}["'], ${QUOTE}`, // a call's second argument
  `(?:--|\\bENV )${NAME} ${QUOTE}`,
  `<${NAME}>`,
];
/** Most runs are ruled out by the character before them. In an ARN, `:secret:` is followed by a name. */
const LABEL = new RegExp(`(?<=[ "'\`=:>])(?!(?<=:)//)(?<!:secret:)(?<=${LABELS.join('|')})`, 'y');
const VALUE = /(?:[\w.~+/%-]|\\{1,3}\/){11,32768}[\w~+/-]={0,2}(?![\w(])/y;
/** A value with other signs counts if it fills its quotes or its line. Outside a variable, brackets mean code. */
const WITH_SIGNS = new RegExp(
  [
    /(?<=["'])\w[\w!#-&(-/:-@^|~]{11,200}(?=\\{0,7}["'])/.source,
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

function addLabelled(text: string, start: number, found: Labelled[]): void {
  LABEL.lastIndex = start;
  const label = LABEL.exec(text);
  if (!label) return;
  const name = label[2] ?? label[3] ?? label[4] ?? label[5];
  if (name && !isSecretField(name) && !LOGIN_FIELDS.includes(name)) return;
  const plain = valueAt(text, start, VALUE);
  const whole = valueAt(text, start, WITH_SIGNS);
  // Signs alone at its end may be a sentence's.
  const value = /\w/.test(whole.slice(plain.length)) ? whole : plain;
  if (name && LOGIN_FIELDS.includes(name) && !isLogin(value)) return;
  const kind = isGenerated(value) ? 'token' : label[1] && looksRandom(value) && 'password';
  if (kind && !isOrdinary(value)) found.push({ kind, start, end: start + value.length });
}

/** The placeholders that a labelled value gets. */
export const isLabelledPlaceholder = (text: string): boolean => /^REDACTED__(?:token|password|signature)_/.test(text);

/** True if a label would have given the value such a placeholder. Only a token is sure to be generated. */
export const mayStandFor = (placeholder: string, value: string): boolean =>
  isLabelledPlaceholder(placeholder) &&
  /^[^\s"]+$/.test(value) &&
  (placeholder.includes('token') ? isGenerated : looksRandom)(value);

/** A label that shares a run with its value ends within this many characters. */
const LONGEST_LABEL = 128;
const SIGNS = ['=', ':'];

/** It looks only at the starts of long runs, and behind each `=` and `:` in them. */
export function findLabelled(text: string, runs: Span[]): Labelled[] {
  const found: Labelled[] = [];
  for (const { start, end } of runs) {
    addLabelled(text, start, found);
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
  const isShort = runs[0]?.start !== 0 && name.endsWith('assword');
  if (!isShort && !(runs.length && (isSecretField(name) || HEADER.test(name)))) return [];
  const label = `${name}: "`;
  const moved = <T extends Span>(spans: T[], by: number): T[] =>
    spans.map((span) => ({ ...span, start: span.start + by, end: span.end + by }));
  const starts = moved(isShort ? [{ start: 0, end: 0 }] : runs, label.length);
  return moved(findLabelled(`${label}${text}"`, starts), -label.length);
}

/** In a variable or a connection string, what a person has typed is a value too, and not a name from code. */
const TYPED = /(?<=PASSWORD=["']?|;Password=)[^\s"'`;\\$<{%][^\s"'`;\\(<{]{11,200}/y;
const PASSWORD_LABEL = new RegExp(`(?:pass(?:word)?|secret(?:_key)?)(?:${ASSIGNS}|[> ])`, 'gi');

/** Passwords and frameworks' secret keys may be too short to make a run, or have signs that break one. */
export function findPasswords(text: string): Labelled[] {
  const found: Labelled[] = [];
  eachMatch(PASSWORD_LABEL, text, ({ 0: label, index }) => {
    const start = index + label.length;
    addLabelled(text, start, found);
    const typed = valueAt(text, start, TYPED);
    if (/\d/.test(typed) && !isOrdinary(typed)) found.push({ kind: 'password', start, end: start + typed.length });
  });
  return found;
}
