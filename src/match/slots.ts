import { applyEdits, eachMatch, patternSpans, type Span, scanner } from '../core/edit.js';
import type { Folders } from '../core/exchange.js';
import { findPlaceholders } from '../core/placeholder.js';
import { isEncoded } from '../core/text.js';
import { Words } from '../core/words.js';
import { findTimes } from './clock.js';
import type { FolderPair } from './folder-pairs.js';
import { findPaths, normalPath } from './paths.js';
import { MADE_UP_NAMES, PROFILES } from './profiles.js';
import type { Rules } from './rules.js';

/**
 * `id`: a UUID that the model only reads. `named`: an id that the provider looks up. `bound`: what a rule binds.
 * `call` and `result`: the two ends of a tool call. `made-up`: a name inside a path.
 */
export type SlotKind =
  'path' | 'time' | 'port' | 'secret' | 'id' | 'named' | 'bound' | 'call' | 'result' | 'made-up' | 'ignored';

/** A span whose text may differ between a recording and its replay. */
export interface Slot extends Span {
  kind: SlotKind;
  value: string;
  /** For a path outside a conversation: the ids in it name things. */
  isNamed?: boolean;
  /** For an id or a time that is part of a path. */
  isInPath?: boolean;
  /** For a time: its text has another before it. */
  followsTime?: boolean;
  /** For a present path: the recorded one that it matched by its folder alone. Each later turn brings the same two. */
  moved?: { from: Slot; among: FolderPair[]; pair: FolderPair };
}

/**
 * `said`: part of a conversation. `data`: any other text. `url`: the request's path. `literal`: to be left alone.
 * `bytes`: a body that is not JSON, to which only rules apply.
 */
export type Reading = 'said' | 'data' | 'url' | 'literal' | 'bytes' | 'call' | 'result';

/** What a scan needs to know, and what it finds out. */
export interface Scope {
  odd: readonly string[];
  /** Values that a `bind` rule has caught so far. They are slots wherever they come again. */
  bound: Words;
  /** So are the ports that a loopback address has had. */
  ports: Words;
  learned: Folders;
}

export const newScope = (odd: readonly string[]): Scope => ({
  odd,
  bound: new Words(),
  ports: new Words(),
  learned: {},
});

const eachUuidTail = scanner('-', /-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}(?![0-9a-f])/gi);
const eachPort = scanner(':', /:([3-6]\d{4})(?!\d)/g);
const FIRST_EPHEMERAL_PORT = 32768;
/** No client's block is this short, and a shorter slot of any built-in kind has one of these in it. */
const SHORT_TEXT = 20;
const SIGN_OF_SLOT = /[\d/:]|REDACTED__/;
export const SHORTEST_QUOTED = 3;

export function findUuids(text: string): Span[] {
  const spans: Span[] = [];
  eachUuidTail(text, ({ index }) => {
    const head = text.slice(Math.max(0, index - 8), index);
    // The nil and the max UUID mean something.
    const isConstant = /^(?:[0-]+|[f-]+)$/i.test(text.slice(index - 8, index + 28));
    if (/^[0-9a-f]{8}$/i.test(head) && !isConstant) spans.push({ start: index - 8, end: index + 28 });
  });
  return spans;
}

export function findPorts(text: string): Span[] {
  const spans: Span[] = [];
  eachPort(text, ({ 1: port, index }) => {
    const isLoopback = /(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])$/.test(
      text.slice(Math.max(0, index - 9), index),
    );
    if (isLoopback && Number(port) >= FIRST_EPHEMERAL_PORT) spans.push({ start: index + 1, end: index + 6 });
  });
  return spans;
}

/** Where known ports stand as numbers of their own, and not as the digits of `0.41234` or `41234.5`. */
export const findKnownPorts = (text: string, ports: Words): Span[] =>
  ports
    .find(text)
    .filter(
      ({ start, end }) =>
        !/\d\.$/.test(text.slice(Math.max(0, start - 2), start)) && !/^\.\d/.test(text.slice(end, end + 2)),
    );

/** Collects slots, earlier finders first. What one has claimed is blanked out for the next. */
class Claims {
  readonly slots: Slot[] = [];
  rest: string;

  constructor(private readonly text: string) {
    this.rest = text;
  }

  claim(kind: SlotKind, spans: readonly Span[]): void {
    if (!spans.length) return;
    const free = spans.filter(({ start, end }) => !this.slots.length || !this.rest.slice(start, end).includes('\0'));
    for (const { start, end } of free) this.slots.push({ kind, start, end, value: this.text.slice(start, end) });
    this.rest = applyEdits(
      this.rest,
      free.map(({ start, end }) => ({ start, end, text: '\0'.repeat(end - start) })),
    );
  }

  inOrder(): Slot[] {
    return this.slots.sort((a, b) => a.start - b.start);
  }
}

/** A block that can only open a text is ruled out sooner than its marker is. */
const MARKED = PROFILES.map((profile) => ({
  profile,
  opensText: profile.block.source[0] === '^' && !profile.block.multiline,
}));

function claimProfiles(text: string, claims: Claims, learned: Folders): void {
  for (const { profile, opensText } of MARKED) {
    profile.block.lastIndex = 0;
    if ((opensText && !profile.block.test(text)) || !text.includes(profile.marker)) continue;
    const blocks: RegExpExecArray[] = [];
    eachMatch(profile.block, text, (block) => blocks.push(block));
    const spans = (pattern?: RegExp): Span[] => blocks.flatMap((block) => patternSpans(pattern, block[0], block.index));
    claims.claim('ignored', spans(profile.ignore));
    claims.claim('bound', spans(profile.bind));
    for (const kind of ['cwd', 'root', 'home', 'temp'] as const) {
      const folder = normalPath(profile[kind]?.exec(blocks[0]?.[0] ?? '')?.[1] ?? '').replace(/\/$/, '');
      if (/^(?:[A-Z]:)?\/./.test(folder) && folder.length < 1024) learned[kind] ??= [folder];
    }
  }
}

/** The slots of a text, in order. They do not depend on the machine or the day, so equal texts give equal slots. */
export function findSlots(text: string, reading: Reading, rules: Rules, scope: Scope): Slot[] {
  if (reading === 'call' || reading === 'result') return [{ kind: reading, start: 0, end: text.length, value: text }];
  const hasRules = rules.ignore.length || rules.bind.length || scope.bound.size;
  if (text.length <= SHORT_TEXT && !hasRules && !SIGN_OF_SLOT.test(text)) return [];
  const claims = new Claims(text);
  if (reading === 'literal' || isEncoded(text)) {
    claims.claim('secret', findPlaceholders(text));
    return claims.slots;
  }
  if (reading === 'said' && text.length > SHORT_TEXT) claimProfiles(text, claims, scope.learned);
  for (const pattern of rules.ignore) claims.claim('ignored', patternSpans(pattern, text));
  for (const pattern of rules.bind) claims.claim('bound', patternSpans(pattern, text));
  claims.claim('secret', findPlaceholders(claims.rest));
  for (const { kind, value } of claims.slots) {
    if (kind === 'bound' && value.length >= SHORTEST_QUOTED) scope.bound.add(value);
  }
  if (scope.bound.size) claims.claim('bound', scope.bound.find(claims.rest));
  if (reading === 'bytes') return claims.inOrder();
  if (reading !== 'url') claims.claim('path', findPaths(claims.rest, scope.odd));
  if (reading === 'data') for (const slot of claims.slots) if (slot.kind === 'path') slot.isNamed = true;
  claims.claim(reading === 'said' ? 'id' : 'named', findUuids(claims.rest));
  for (const { start, end } of findPorts(claims.rest)) scope.ports.add(text.slice(start, end));
  if (scope.ports.size) claims.claim('port', findKnownPorts(claims.rest, scope.ports));
  const first = claims.slots.length;
  claims.claim('time', findTimes(claims.rest));
  for (const slot of claims.slots.slice(first + 1)) slot.followsTime = true;
  return claims.inOrder();
}

/** The slots in what is left of a path after its folder. */
export function findSlotsInPath(tail: string): Slot[] {
  const claims = new Claims(tail);
  for (const pattern of MADE_UP_NAMES) claims.claim('made-up', patternSpans(pattern, tail));
  claims.claim('id', findUuids(claims.rest));
  claims.claim('time', findTimes(claims.rest));
  return claims.inOrder();
}

/** A text with a mark for each slot. An ignored span leaves none, so it may be there or not. */
export const shapeOf = (text: string, slots: readonly Slot[]): string =>
  slots.length
    ? applyEdits(
        text,
        slots.map(({ start, end, kind }) => ({ start, end, text: kind === 'ignored' ? '' : `\x01${kind}\x02` })),
      )
    : text;
