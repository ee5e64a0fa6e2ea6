import { applyEdits, patternSpans, type Span, scanner } from '../core/edit.js';
import type { Folders } from '../core/exchange.js';
import { grouped } from '../core/grouped.js';
import { Words } from '../core/words.js';
import { findTimes } from './clock.js';
import type { FolderPair } from './paths.js';
import { MADE_UP_NAMES } from './profiles.js';

/** Each is a row of the table in `slot-kinds.ts`. */
export type SlotKind =
  | 'ignored'
  | 'bound'
  | 'secret'
  | 'path'
  | 'id'
  | 'named'
  | 'port'
  | 'time'
  | 'learnt-time'
  | 'call'
  | 'result'
  | 'made-up';

/** A span whose text may differ between a recording and its replay. */
export interface Slot extends Span {
  kind: SlotKind;
  value: string;
  /** For a path outside a conversation: the provider may look up the ids in it. */
  isNamed?: boolean;
  /** For a time: it is not the first time in its text. */
  followsTime?: boolean;
  /**
   * For a present path: the recorded path that differs from it only by `pair`. A conversation resends both on every
   * turn, so they are not compared again.
   */
  moved?: { from: Slot; among: FolderPair[]; pair: FolderPair };
}

/**
 * What a text is to the API, which decides the slots that it can have. `said`: part of a conversation. `data`: any
 * other text. `url`: the request's path. `literal`: opaque, such as a signature. `bytes`: a body that is not JSON.
 * `call` and `result`: the id of a tool call, at either end.
 */
export type TextRole = 'said' | 'data' | 'url' | 'literal' | 'bytes' | 'call' | 'result';

/** A slot that a scoped rule has found. */
export interface Mark extends Span {
  kind: SlotKind;
}

/** By the text that has them. */
export type Marks = ReadonlyMap<string, readonly Mark[]>;

/** What the scans of one request's texts share. */
export interface Scope {
  unusual: readonly string[];
  /** Values that a `bind` rule has caught so far. They are slots wherever they come again. */
  bound: Words;
  /** The ports of the loopback addresses so far. They too are slots wherever they come again. */
  ports: Words;
  /** Folders that a client's own blocks have named. */
  learned: Folders;
  marks?: readonly Marks[];
}

export const newScope = (unusual: readonly string[]): Scope => ({
  unusual,
  bound: new Words(),
  ports: new Words(),
  learned: {},
});

const eachUuidTail = scanner('-', /-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}(?![0-9a-f])/gi);
const eachPort = scanner(':', /:([3-6]\d{4})(?!\d)/g);
const FIRST_EPHEMERAL_PORT = 32768;
/** A shorter bound value, such as `7`, is also a count or a word. */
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

export const blanked = (text: string, spans: readonly Span[]): string =>
  applyEdits(
    text,
    spans.map(({ start, end }) => ({ start, end, text: '\0'.repeat(end - start) })),
  );

/** Collects the slots of one text. Of two spans that overlap, the one that was claimed first is the slot. */
export class Claims {
  readonly slots: Slot[] = [];
  /** The text with the slots so far blanked out. */
  rest: string;

  constructor(readonly text: string) {
    this.rest = text;
  }

  /** Returns the new slots. */
  claim(kind: SlotKind, spans: readonly Span[]): readonly Slot[] {
    if (!spans.length) return NO_SLOTS;
    const slots = spans
      .filter(({ start, end }) => !this.slots.length || !this.rest.slice(start, end).includes('\0'))
      .map(({ start, end }) => ({ kind, start, end, value: this.text.slice(start, end) }));
    for (const slot of slots) this.slots.push(slot);
    this.rest = blanked(this.rest, slots);
    return slots;
  }

  claimMarks(marks: readonly Mark[]): void {
    for (const [kind, spans] of grouped(marks, (mark) => mark.kind)) this.claim(kind, spans);
  }

  inOrder(): Slot[] {
    return this.slots.sort((a, b) => a.start - b.start);
  }
}

export const NO_SLOTS: readonly Slot[] = [];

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
