import type { Position } from '../core/exchange.js';
import { at, isObject, type Json } from '../core/json.js';
import { kindOfMessage, methodOf, subjectOf } from '../dialects/mcp.js';

/** What is known of an MCP request for deciding whether its order matters. */
export interface Deed {
  message: Json;
  channel?: Position;
  /** True if the server said, after it, that one of its lists had changed. */
  changesLists?: boolean;
}

/** `guessed-read` has only its name for it. `exec` runs what it is given, and so both reads and writes. */
type Effect = 'none' | 'list' | 'read' | 'guessed-read' | 'write' | 'exec' | 'unknown';

const words = (list: string): RegExp => new RegExp(`(?:^| )(?:${list.replaceAll(' ', '|')})(?: |$)`);
const EXEC = words('exec execute run eval evaluate sql query bash shell command');
const WRITE = words(
  'set put write create insert update upsert edit patch append delete remove drop clear reset move rename copy save ' +
    'store send post push commit merge increment decrement toggle click type fill navigate upload add(?!$)',
);
const READ = words('get list read search find fetch show describe count lookup view check status snapshot');
/** Arguments that say which thing a call is about. */
const NAMING = /^(?:key|id|name|path|ur[il]|file(?:_?name)?|\w+_(?:id|path))$/i;

function effectOf({ message, channel }: Deed): Effect {
  const kind = kindOfMessage(message);
  if (kind !== 'call') return kind === 'list' || kind === 'read' ? kind : 'none';
  if (channel?.readOnly) return 'read';
  const name = (subjectOf(message) ?? methodOf(message) ?? '')
    .replace(/(?<=[a-z])(?=[A-Z])|[\W_]+/g, ' ')
    .toLowerCase();
  if (EXEC.test(name)) return 'exec';
  if (WRITE.test(name) || channel?.readOnly === false) return 'write';
  return READ.test(name) ? 'guessed-read' : 'unknown';
}

const argumentsOf = ({ message }: Deed): Json =>
  (methodOf(message) === 'tools/call' ? at(message, 'params', 'arguments') : at(message, 'params')) ?? {};

const textsIn = (value: Json): string[] =>
  typeof value === 'object' && value
    ? Object.values(value).flatMap(textsIn)
    : typeof value === 'string' && value
      ? [value]
      : [];

function sharesText(a: Deed, b: Deed): boolean {
  const others = new Set(textsIn(argumentsOf(b)));
  return (
    textsIn(argumentsOf(a)).some((text) => others.has(text)) ||
    namesOf(a).some(([key, value]) => at(argumentsOf(b), key) === value)
  );
}

function namesOf(deed: Deed): [string, Json][] {
  const given = argumentsOf(deed);
  return isObject(given) ? Object.entries(given).filter(([key]) => NAMING.test(key)) : [];
}

/** True if both calls name what they act on, and neither thing is or holds the other. */
function nameOtherThings(a: Deed, b: Deed): boolean {
  const pairs = namesOf(a).flatMap(([key, value]) => {
    const other = at(argumentsOf(b), key);
    return other === undefined ? [] : [[`${value}/`, `${other}/`] as const];
  });
  return pairs.length > 0 && pairs.every(([x, y]) => !x.startsWith(y) && !y.startsWith(x));
}

/** True for a request that may change the server. Only such calls are kept in order. */
export const mayWrite = (message: Json, readOnly: boolean | undefined): boolean =>
  kindOfMessage(message) === 'call' && !readOnly;

export const isOrderless = (deed: Deed): boolean => effectOf(deed) === 'none';

/**
 * Whether the result of `call` may depend on `write` having happened. Most tools are not marked, so names and
 * arguments are evidence. `varies` says whether the same request was seen to give different results.
 */
export function dependsOn(call: Deed, write: Deed, varies: () => boolean): boolean {
  const [own, other] = [effectOf(call), effectOf(write)];
  if (own === 'none') return false;
  if (own === 'list') return !!write.changesLists || varies();
  if (other === 'guessed-read') return false;
  if (own === 'read' || own === 'exec' || other === 'exec') return true;
  if (other === 'write') return own !== 'write' || !nameOtherThings(call, write) || varies();
  // A tool that is given nothing can only tell of the server's state.
  return !Object.keys(Object(argumentsOf(call))).length || sharesText(call, write) || varies();
}

const namingOf = (deed: Deed): string =>
  `naming ${namesOf(deed)
    .map(([key]) => key)
    .sort()}`;

const valueTags = (deed: Deed): string[] => [
  ...textsIn(argumentsOf(deed)).map((text) => `text ${text}`),
  ...namesOf(deed).map(([key, value]) => `value ${key} ${value}`),
];

/** Each thing that the call names under the tag `own`, and each that holds it under `outer`. */
const thingTags = (deed: Deed, own: string, outer: string): string[] =>
  namesOf(deed).flatMap(([key, value]) =>
    `${value}`
      .split('/')
      .map((_, index, all) => `${outer} ${key} ${all.slice(0, index + 1).join('/')}`)
      .concat(`${own} ${key} ${value}`),
  );

/** What a write is filed under. If `dependsOn(call, write)`, one of these is among the call's `tagsSought`. */
export function tagsOf(write: Deed, namings: Set<string>): string[] {
  const effect = effectOf(write);
  const tags = ['any', effect, ...(write.changesLists ? ['lists'] : [])];
  if (effect === 'unknown') return [...tags, ...valueTags(write)];
  if (effect !== 'write') return tags;
  namings.add(namingOf(write));
  return [...tags, namingOf(write), ...thingTags(write, 'is', 'in')];
}

/** `namings` is what `tagsOf` has filled. */
export function tagsSought(call: Deed, varies: boolean, namings: ReadonlySet<string>): string[] {
  const effect = effectOf(call);
  if (varies) return ['any'];
  if (effect === 'list') return ['lists'];
  if (effect === 'read' || effect === 'exec' || !Object.keys(Object(argumentsOf(call))).length)
    return ['exec', 'write', 'unknown'];
  if (effect !== 'write' || !namesOf(call).length) return ['exec', 'write', ...valueTags(call)];
  const others = [...namings].filter((naming) => naming !== namingOf(call));
  return ['exec', ...others, ...thingTags(call, 'in', 'is'), ...valueTags(call)];
}
