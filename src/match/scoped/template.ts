// A template is text with a hole for what may differ, as in `"ticket":"{id}"` or `took {duration}`.
import { eachMatch, escapePattern, groupSpans, type Span } from '../../core/edit.js';
import { RepriseError } from '../../core/error.js';
import { isEnglishWord } from './english-word.js';

const { raw } = String;

const HOLES = ['id', 'number', 'duration', 'address', 'time', 'list'] as const;
export type Hole = (typeof HOLES)[number];
export const HOLE = new RegExp(raw`\{(${HOLES.join('|')})\}`);

export interface Template {
  hole: Hole;
  form?: string;
  /** The spans that the hole stands for in a text. For a list, only where each begins. */
  find(text: string): Span[];
  before: string;
  after: string;
}

export const NUMBER = raw`-?\d+(?:\.\d+)*(?:e[+-]?\d+)?`;
/** A comma may also separate two numbers, so it belongs to one only where the entry's form says so. */
export const NUMBER_WITH_COMMAS = raw`-?\d+(?:[.,]\d+)*`;
const AMOUNT = raw`(?:(?<!,)\d+,\d+(?= )|\d+(?:\.\d+)?(?:e-?\d+)?)`;
/**
 * As in `12ms`, `0,4 s`, `1m2.5s`, Python's `0:00:01.25` and Java's `PT1.25S`. An `m` counts only before seconds, since
 * alone it may be metres.
 */
export const DURATION = raw`(?:(?:\d+h ?)?(?:\d+m ?(?=\d))?${AMOUNT} ?(?:[mµμun]?s|secs?|mins?|h)|00?:\d\d:\d\d\.\d+|PT(?:\d+M)?[\d.]+S)`;
const UNDER_A_SECOND = raw`(?:\d{1,3}(?:\.\d+)? ?[mµμun]s|0(?:[.,]\d+)? ?s)`;
export const IP_ADDRESS = raw`\d{1,3}(?:\.\d{1,3}){3}`;
export const MEMORY_ADDRESS = '0x[0-9a-fA-F]{6,16}';
/** A line's end as a text has it, or as JSON text spells it. */
export const LINE_BREAK = raw`\r?\n|(?:\\r)?\\n`;

/** The forms that are names. An id's is otherwise a length and its characters, and a time's is an example. */
export const FORMS = { ip: 'ip', commas: 'with commas', short: 'under 1 s', optional: 'optional' } as const;

const ID_FORM = /^(\d{1,4})(?:-(\d{1,4}))? of ((?:a-[fz]|A-[FZ]|0-9)+)([_+/=.:%-]*)$/;

function idPattern(form = '4-64 of A-Za-z0-9_-'): string | undefined {
  if (form === FORMS.ip) return IP_ADDRESS;
  const [, least, most = least, ranges, signs = ''] = ID_FORM.exec(form) ?? [];
  if (!ranges || Number(least) > Number(most)) return undefined;
  const character = `[${ranges}${signs.replace('-', raw`\-`)}]`;
  // A long draw from both cases is next to never a word, such as `unauthenticated`, or words such as `out_of_stock`.
  const isMixed = ranges.includes('A-Z') && ranges.includes('a-z') && Number(least) >= 12;
  const word = isMixed ? `(?!(?:[A-Z]?[a-z_-]+|[A-Z_-]+)(?!${character}))` : '';
  // A full stop may as well end the sentence.
  return raw`${word}${character}{${least},${most}}${least === most ? '' : raw`(?<!\.)`}`;
}

/** `form` is an example, such as `Jan 4 22:41`. Any time that is laid out like it fits. */
const timePattern = (form = '22:41:07'): string =>
  form.replace(/(\d+)|([\p{L}\p{M}]+\.?)|(\s+)|./gu, (sign, digits, word, space) => {
    // Seconds since 1970 keep their length.
    if (digits) return digits.length >= 10 ? raw`\d{${digits.length}}` : raw`\d{1,9}`;
    if (word) return raw`[\p{L}\p{M}]{1,20}\.?`;
    return space ? raw`[ \t\u00a0\u202f]+` : escapePattern(sign);
  });

const byName = (usual: string, named: Record<string, string>) => (form?: string) =>
  form === undefined ? usual : new Map(Object.entries(named)).get(form);

/** Each gives undefined for a form that the hole cannot have. */
const PATTERNS: Record<Hole, (form?: string) => string | undefined> = {
  id: idPattern,
  number: byName(NUMBER, { [FORMS.commas]: NUMBER_WITH_COMMAS }),
  duration: byName(DURATION, { [FORMS.short]: UNDER_A_SECOND, [FORMS.optional]: DURATION }),
  address: byName(MEMORY_ADDRESS, {}),
  time: timePattern,
  list: (form) => (form === undefined || /^\d+ items$/.test(form) ? '' : undefined),
};

/** Columns are padded to the width of their values, so any run of spaces fits. */
const literal = (text: string): string =>
  escapePattern(text)
    .replace(/[ \t]+/g, raw`[ \t]+`)
    .replace(/\n/g, `(?:${LINE_BREAK})`);

/** No letter or digit comes before, but for the last of an escape such as `\n` or a colour code. */
const WORD_START = raw`(?:(?<![A-Za-z0-9])|(?<=\\[nrt]|\[[\d;]{0,20}m))`;
const WORD_END = raw`(?![A-Za-z0-9])`;
/** The end of a JSON key. Clients differ in the space after it, and a number has no quotes. */
const KEY_END = /": ?"?$/;

/** A line break at either end of a template also fits the start or the end of the text. */
function startPattern(before: string): string {
  const edge = before.startsWith('\n') ? `(?<=^|${LINE_BREAK})` : /^[A-Za-z0-9]/.test(before) ? WORD_START : '';
  const text = before.replace(/^\n/, '');
  return edge + (KEY_END.test(text) ? `${literal(text.replace(KEY_END, ''))}": ?"?` : literal(text));
}

function endPattern(after: string): string {
  const text = after.replace(/\n$/, '');
  const end = after.endsWith('\n') ? `(?:$|${LINE_BREAK})` : '';
  return `(?=${text.startsWith('"') ? `(?:"|$)${literal(text.slice(1))}` : literal(text)}${end})`;
}

/** The part of the text before a hole that belongs to its span: an id's own prefix, or a measurement's padding. */
function leadOf(before: string, hole: Hole, form?: string): string {
  if (form === FORMS.optional) return before;
  if (hole === 'id') return /(?<!\\|\[[\d;]*|[A-Za-z])[A-Za-z]+$/.exec(before)?.[0] ?? '';
  return (hole === 'number' || hole === 'duration') && !KEY_END.test(before) ? (/ *$/.exec(before)?.[0] ?? '') : '';
}

function patternOf(before: string, hole: Hole, value: string, after: string, form?: string): string {
  if (hole === 'list') return `${before ? startPattern(before) : '^'}()`;
  const lead = leadOf(before, hole, form);
  const start = before.slice(0, before.length - lead.length);
  const edge = !start && !/^\W/.test(lead) ? WORD_START : '';
  const closing = form === FORMS.optional ? after.replace(/\n$/, '') : '';
  const end = (/^[A-Za-z]/.test(after) ? '' : WORD_END) + (hole === 'number' ? raw`(?!\.?\d)` : '');
  const span = `${literal(lead)}${value}${end}${literal(closing)}`;
  return `${startPattern(start)}${edge}(${span})${endPattern(after.slice(closing.length))}`;
}

/** `where` names the rule in an error. */
export function compileTemplate(template: string, form: string | undefined, where: string): Template {
  const fault = (what: string): RepriseError => new RepriseError('bad_config', `${where} ${what}.`);
  const [before = '', hole, after = '', second] = template.split(HOLE) as [string, Hole?, string?, Hole?];
  if (!hole || second) throw fault(`must have one of ${HOLES.map((each) => `{${each}}`).join(', ')} in its template`);
  const value = PATTERNS[hole](form);
  if (value === undefined) throw fault(`has the form ${JSON.stringify(form)}, which {${hole}} cannot have`);

  const pattern = new RegExp(patternOf(before, hole, value, after, form), 'dgu');
  const words = `${before} ${hole === 'list' ? '' : after}`.split(/[\s"]/);
  const longest = words.reduce((a, b) => (b.length > a.length ? b : a));
  const find = (text: string): Span[] => {
    if (!text.includes(longest)) return [];
    if (hole === 'list') return [...text.matchAll(pattern)].flatMap(groupSpans);
    const spans: Span[] = [];
    eachMatch(pattern, text, (match) => spans.push(...groupSpans(match)));
    return hole === 'id' ? spans.filter(({ start, end }) => !isEnglishWord(text.slice(start, end))) : spans;
  };
  return { hole, form, find, before, after };
}
