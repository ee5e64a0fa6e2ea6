// Where a text labels a value: assignments, fields, headers, flags and sentences.
import { eachMatch, scanner } from '../core/edit.js';
import { isSecretField } from './names.js';

export interface Label {
  /** Present if it is for the name to say whether the value is a secret. */
  name?: string;
  isBearer?: boolean;
  /** True for words in a sentence or a command, as against a field. */
  isProse?: boolean;
}

const QUOTE = /(?:\\{0,7}["'`])?/.source;
const NAME = /([\w.-]{0,60}[A-Za-z](?:_?\d)?)/.source;
/** After a name: the rest of a `name` and `value` pair, of a subscript, or a type. */
const AFTER_NAME = `${QUOTE},?(?:\\s|\\\\n){0,40}${QUOTE}value|${QUOTE}\\]|: str(?:ing)?| string`;
const ASSIGNS = `(?:${AFTER_NAME})?${QUOTE}[ \\t]{0,40}(?::|=>|={1,3}|[:?]=)[ \\t]{0,40}${QUOTE}`;

/** The rest of a command, which may go on over several lines. */
const ARGUMENTS = /(?:[^\n|;&]|(?<=\\)\n){0,200}/.source;
const CURL_USER = /(?:-u|--user)[ =]?\\?["']?[\w.@-]{0,80}:/.source;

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
  `<${NAME}>`,
  `${NAME}\\(\\\\{0,7}["']`, // a setter
];
/** Most places are ruled out by the character before them. In an ARN, `:secret:` is followed by a name. */
const FIELD = new RegExp(`(?<=[ \\t"'\`=:>])(?!(?<=:)//)(?<!:secret:)(?<=${FIELDS.join('|')})`, 'y');

/** The options and arguments in which commands take a login. Elsewhere `-p` is a port or a folder. */
const COMMANDS = [
  `\\b(?:login|sshpass|mysql\\w{0,5}|mariadb|mongo\\w{0,7}|twine|sqlcmd)\\b${ARGUMENTS} -[pP] ?`,
  `\\bredis-cli\\b${ARGUMENTS} -a `,
  `\\b(?:curl\\b${ARGUMENTS} (?:-u|--user)|(?:vault|wandb) login|snyk auth|--with-token <<<) `,
  /\b(?:echo(?: -n)?|printf) (?=[^|\n]{12,400}\|[^|\n]{0,200}--(?:password-stdin|with-token))/.source,
];
const COMMAND = new RegExp(`(?<=[ "'pP])(?<=(?:${COMMANDS.join('|')})${QUOTE})`, 'y');

const NOUN = 'key|token|secret|pass(?:word|phrase|code)|credentials?';
/** From the noun to the value, as in "API key provided: ", "the password for ana is " and "**Access token:** ". */
const TO_VALUE = `\\*{0,2}((?: (?:for|of|to)(?: [\\w.@-]{1,30}){1,3})? (?:is|was|provided)(?: now)?:?|(?: for [\\w.@-]{1,30})?:| to)?\\*{0,2} \\*{0,2}${QUOTE}`;
const SENTENCE = new RegExp(
  `(?<=[ "'\`*])(?<=(?:\\b([a-z]{1,20}) )?(?<![\\w.-])([\\w.-]{0,40}(?:${NOUN}))${TO_VALUE})`,
  'iy',
);

/** These do not say what kind of key or token follows. */
const ARTICLE = /^(?:an?|the|this|that|and|or|with|by|for|of|to|in|on|at|as|under|each|per|no)$/i;

function matchAt(pattern: RegExp, text: string, start: number): RegExpExecArray | null {
  pattern.lastIndex = start;
  return pattern.exec(text);
}

function sentenceBefore(text: string, start: number): Label | undefined {
  const [, before = '', noun, verb] = matchAt(SENTENCE, text, start) ?? [];
  if (!noun) return undefined;
  const kind = ARTICLE.test(before) || /[_.-]/.test(noun) ? '' : before;
  // In "missing key …" or "read key …", the word before is no kind either.
  const isVague = /^key$/i.test(noun) && !verb && !/^(?:api|access|secret|licen[cs]e|private)$/i.test(kind);
  return isVague ? undefined : { name: `${kind} ${noun}`.trim(), isProse: true };
}

/** The label of the value that begins at `start`. */
export function labelBefore(text: string, start: number): Label | undefined {
  const field = matchAt(FIELD, text, start);
  const name = field?.slice(2).find(Boolean);
  if (field && !name) return { isBearer: !!field[1] };
  // The word before tells "API key: …" from "page token: …".
  const isOneWord = !name || (/^[a-z]+$/i.test(name) && text[start - 1] === ' ');
  const sentence = isOneWord ? sentenceBefore(text, start) : undefined;
  if (name) return { name: sentence?.name ?? name };
  return sentence ?? (matchAt(COMMAND, text, start) ? {} : undefined);
}

/** True if what begins at `start` is the value of a field that holds a credential. */
export function isCredentialField(text: string, start: number): boolean {
  if (/:\/\/[^\s/:@]{0,100}:$/.test(text.slice(Math.max(0, start - 104), start))) return true;
  const label = labelBefore(text, start);
  return !!label && !label.isProse && (!label.name || isSecretField(label.name));
}

const NAME_END = new RegExp(
  `(?:pass(?:word|wd|phrase)?|pwd|secret|key|token)(?:${ASSIGNS}|>|\\(${QUOTE}|${TO_VALUE})(?=\\S{12})`,
  'gi',
);
const eachOptionEnd = scanner('-', new RegExp(`(?:-[pPa] ?${QUOTE}|${CURL_USER})(?=\\S{12})`, 'g'));

/** The places where a value may begin that is too short to make a long run, or has signs that break one. */
export function eachLabelEnd(text: string, found: (start: number) => void): void {
  const atEnd = ({ 0: label, index }: RegExpExecArray): void => found(index + label.length);
  eachMatch(NAME_END, text, atEnd);
  if (text.includes(' -')) eachOptionEnd(text, atEnd);
}
