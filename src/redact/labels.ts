// Where a text labels a value: assignments, fields, headers, flags and sentences.
import type { Span } from '../core/edit.js';
import { isSecretField } from './label-names.js';
import {
  AFTER_USER,
  ASSIGNS,
  ATTRIBUTES,
  CURL_USER,
  matchAt,
  OPENINGS,
  QUOTE,
  TO_VALUE,
  TYPE,
} from './label-syntax.js';

export interface Label {
  /** Present if it is for the name to say whether the value is a secret. */
  name?: string;
  isBearer?: boolean;
  /** True for words in a sentence or a command, as against a field. */
  isProse?: boolean;
  /** True if the value is the first item of a list. */
  isList?: boolean;
}

const NAME = /([\w.-]{0,60}[A-Za-z](?:_?\d)?)/.source;
/** The rest of a command, which may go on over several lines. */
const ARGUMENTS = /(?:[^\n|;&]|(?<=\\)\n){0,200}/.source;

/** Each ends where the value begins. The first that fits counts. */
const FIELDS = [
  /([Bb]earer) /.source,
  /(?<!pre|payment|card)(?:[Aa]uthorization|AUTHORIZATION)\W{0,4}[:=]\W{0,5}(?:[A-Za-z-]{3,10} )?/.source,
  /\blogin \S{1,80}\s{1,8}password /.source, // .netrc
  `\\bcurl\\b(?:[^\\n]|(?<=\\\\)\\n){0,200} ${CURL_USER}`,
  /[Cc]ookie\W{1,8}(?:[^\n]{0,400}; )?[\w.-]{0,40}(?:[Ss]ess|SESS|sid(?!e)|token|auth(?!or))[\w.-]{0,20}=/.source,
  `${NAME}(?:${ASSIGNS}| [|?]{2} ${QUOTE})`, // or a default
  `\\w\\(${QUOTE}${NAME}\\\\{0,7}["'], ?${QUOTE}`, // a call's second argument
  `(?:--|\\bENV )${NAME} ${QUOTE}`,
  `<(?:\\w{1,20}:)?${NAME}${ATTRIBUTES}>`,
  `${NAME}\\(\\\\{0,7}["']`, // a setter
];
/** Most places are ruled out by the character before them. In an ARN, `:secret:` is followed by a name. */
const FIELD = new RegExp(`(?<=[ \\t"'\`=:>])(?!(?<=:)//)(?<!:secret:)(?<=${FIELDS.join('|')})`, 'y');

const TYPED_FIELD = new RegExp(`(?<=${NAME}${TYPE} ?= ?${QUOTE})`, 'y');

const SQL_LOGIN = /(?:IDENTIFIED(?: WITH \w{1,30})? BY|identified(?: with \w{1,30})? by|PASSWORD) \\{0,7}["']/.source;
const READS_LOGIN = '--(?:password-stdin|with-token)';

/** The places in which commands and calls take a login. Elsewhere `-p` is a port or a folder. */
const COMMANDS = [
  `\\b(?:login|sshpass|mysql\\w{0,5}|mariadb|mongo\\w{0,7}|twine|sqlcmd)\\b${ARGUMENTS} -[pP] ?`,
  `\\bredis-cli\\b${ARGUMENTS} -a `,
  `(?:\\bredis-cli\\b${ARGUMENTS}|\\d>) (?:AUTH|auth) (?:[\\w.-]{1,40} )?`,
  `\\b(?:curl\\b${ARGUMENTS} (?:-u|--user)|(?:vault|wandb) login|snyk auth|requirepass) `,
  `${READS_LOGIN}${ARGUMENTS}<<< ?`,
  /(?:^|[\n"'])AUTH /.source,
  SQL_LOGIN,
  `(?:[Aa]uth|\\blogin|[Cc]redentials?)${AFTER_USER}`,
  // A lookbehind is matched backwards, so this order looks for the pipe only after an `echo`.
  `(?=[^|\\n]{12,400}\\|[^|\\n]{0,200}${READS_LOGIN})\\b(?:echo(?: -n)?|printf) `,
];
const COMMAND = new RegExp(`(?<=[ "'pP<])(?<=(?:${COMMANDS.join('|')})${QUOTE})`, 'y');

/** The group is the opening, without a space that it may begin with. */
const OPENING = new RegExp(`(?<=[\\s"'\`|]|\\\\n)(?<=[\\w*:=>\`] ?(${OPENINGS.join('|')}))`, 'y');
/** With no sign after it, the line before is a label only if it is a heading. */
const ENDS_LABEL = /(?:[:=>]\*{0,2}| is|# [^\n]*|(?:^|\n)\*{0,2}[A-Z][\w-]*(?: \w+)?\*{0,2})$/;
/** A line that goes on is a statement of its own, as after an empty `API_KEY=`. */
const FILLS_LINE = /[^\s=:\\]{1,32768}={0,2}[ \t]{0,8}(?:$|[\r\n]|\\[rn])/y;
const LONGEST_CONTEXT = 160;

const NOUN = 'key|token|secret|pass(?:word|phrase|code)|credentials?';
const SENTENCE = new RegExp(
  `(?<=[ "'\`*])(?<=(?:\\b([a-z]{1,20}) )?(?<![\\w.-])([\\w.-]{0,40}(?:${NOUN}))${TO_VALUE})`,
  'iy',
);

/** These do not say what kind of key or token follows. */
const ARTICLE = /^(?:an?|the|this|that|and|or|with|by|for|of|to|in|on|at|as|under|each|per|no)$/i;

function sentenceBefore(text: string, start: number): Label | undefined {
  const [, before = '', noun, verb] = matchAt(SENTENCE, text, start) ?? [];
  if (!noun) return undefined;
  const kind = ARTICLE.test(before) || /[_.-]/.test(noun) ? '' : before;
  // In "missing key …" or "read key …", the word before is no kind either.
  const isVague = /^key$/i.test(noun) && !verb && !/^(?:api|access|secret|licen[cs]e|private)$/i.test(kind);
  return isVague ? undefined : { name: `${kind} ${noun}`.trim(), isProse: true };
}

function nameBefore(text: string, start: number): Label | undefined {
  const field = matchAt(FIELD, text, start);
  // In a form, `%5B` opens a subscript.
  const name = field
    ?.slice(2)
    .find(Boolean)
    ?.replace(/^5B(?=[a-z]{2})/i, '');
  if (field && !name) return { isBearer: !!field[1] };
  // The word before tells "API key: …" from "page token: …".
  const isOneWord = !name || (text[start - 1] === ' ' && /^[a-z]+$/i.test(name));
  const sentence = isOneWord ? sentenceBefore(text, start) : undefined;
  return name ? { name: sentence?.name ?? name } : sentence;
}

const isSecretLabel = (label?: Label): boolean => !!label && (!label.name || isSecretField(label.name));

/** Looks past a type, as in `api_key: str = `. */
function fieldBefore(text: string, start: number): Label | undefined {
  const label = nameBefore(text, start);
  if (!label || isSecretLabel(label)) return label;
  const name = matchAt(TYPED_FIELD, text, start)?.[1];
  return name ? { name } : label;
}

/** `**API key**` becomes `**API key: `, and `<password>` stays. */
function asDirectLabel(before: string): string {
  if (/[^=]>$/.test(before)) return before;
  return /(?:[=>]| is)$/.test(before) ? `${before} ` : `${before.replace(/[*`:]+$/, '')}: `;
}

/** Reads the label as if the value followed it directly, with no line break, bracket or cell border between them. */
function labelBeforeOpening(text: string, start: number): Label | undefined {
  const opening = matchAt(OPENING, text, start)?.[1];
  if (!opening || /^["'`]$/.test(opening)) return undefined;
  const end = start - opening.length;
  const before = text.slice(Math.max(0, end - LONGEST_CONTEXT), end).trimEnd();
  const isCell = /^ *\|[ "'`]*$/.test(opening);
  if (isCell ? !/\|[^|\n]*$/.test(before) : !ENDS_LABEL.test(before)) return undefined;
  if (!isCell && !/["'`]$/.test(opening) && !matchAt(FILLS_LINE, text, start)) return undefined;
  const direct = asDirectLabel(before);
  const label = fieldBefore(direct, direct.length);
  return label && { ...label, isList: /^\[(?!\])|\s- /.test(opening) };
}

/** A label ends in a space, a sign, a quote, the option `-p` or an escaped line break. */
const LAST_CHARACTERS = ' \t\n"\'`=:<>|*pPn';

export const mayFollowLabel = (text: string, start: number): boolean =>
  start > 0 && LAST_CHARACTERS.includes(text[start - 1] as string);

/** The label of the value that begins at `start`. Where the text reads in several ways, a secret's label counts. */
export function labelBefore(text: string, start: number): Label | undefined {
  const label = fieldBefore(text, start);
  if (isSecretLabel(label) && !label?.isProse) return label;
  if (matchAt(COMMAND, text, start)) return {};
  if (isSecretLabel(label)) return label;
  const further = labelBeforeOpening(text, start);
  return isSecretLabel(further) ? further : label;
}

/** What follows the password in a connection string of Go's MySQL driver. */
const SOCKET = /@(?:tcp6?|unix)?\(|@\//y;

/** True if the span is in the place of a credential: in its field, or as the password of a login. */
export function isCredentialField(text: string, { start, end }: Span): boolean {
  if (/:\/\/[^\s/:@]{0,100}:$/.test(text.slice(Math.max(0, start - 104), start))) return true;
  if (text[start - 1] === ':' && matchAt(SOCKET, text, end)) return true;
  const label = labelBefore(text, start);
  return isSecretLabel(label) && !label?.isProse;
}
