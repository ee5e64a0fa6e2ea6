// Groups a reply's frames into runs of one layout, and finds the values in which a run's frames may differ.
import type { Span } from '../../../core/edit.js';
import type { Reply } from '../../../core/exchange.js';
import { grouped } from '../../../core/grouped.js';
import { isObject } from '../../../core/json.js';
import { type Event, readEvent } from '../../../wire/event.js';
import { blanksIn, FrameLayout } from '../../../wire/frame-layout.js';
import { type Literal, literalsOf, valueAfter } from '../../../wire/json-literals.js';
import { isArgumentsKey, namesPlace } from '../../../wire/reply-text.js';

/** A string, a number or padding in the run's first frame, with its spelling in each frame. */
export interface Column extends Span {
  key: string;
  literal?: Literal;
  spellings: string[];
}

export interface FrameRun {
  /** The first. */
  frame: string;
  position: number;
  times: number;
  event: Event;
  literals: Literal[];
  columns: Column[];
  /** A tool call's arguments, where they are an object and not a text. */
  objects: (Span & { key: string })[];
}

/** Columns whose spellings, in the order of the reply, make one text or one list of values. */
export type Source = { run: FrameRun; column: Column }[];

/** Frame by frame, as one frame may have several. */
export const spellingsOf = (source: Source): string[] =>
  [...grouped(source, ({ run }) => run)].flatMap(([{ times }, own]) =>
    own.length === 1
      ? (own[0]?.column.spellings as string[])
      : Array.from({ length: times }, (_, row) => own.map(({ column }) => column.spellings[row] as string)).flat(),
  );

const keyBefore = (frame: string, start: number): string =>
  /(\w*)": ?"?$/.exec(frame.slice(Math.max(0, start - 40), start))?.[1] ?? 'padding';

const isInside = (inner: Span, outer: Span): boolean => outer.start <= inner.start && inner.end <= outer.end;

function argumentObjects(frame: string, literals: Literal[]): FrameRun['objects'] {
  const objects: FrameRun['objects'] = [];
  for (const key of literals) {
    const isNew = key.isKey && isArgumentsKey(key.value) && key.start >= (objects.at(-1)?.end ?? 0);
    const span = isNew ? valueAfter(frame, key) : undefined;
    if (span && /^\{\s*"/.test(frame.slice(span.start, span.end))) objects.push({ ...span, key: key.value });
  }
  return objects;
}

export function runsOf({ framing, frames }: Pick<Reply, 'framing' | 'frames'>): FrameRun[] {
  const runs: FrameRun[] = [];
  for (let position = 0; position < frames.length; ) {
    const frame = frames[position] as string;
    const event = readEvent(framing, frame);
    const literals = event.data === undefined ? [] : literalsOf(frame, event);
    const objects = argumentObjects(frame, literals);
    const hasLayout = frames.length > 1 && isObject(event.data) && !objects.length;
    const layout = hasLayout ? FrameLayout.of(frame, literals, namesPlace(event)) : undefined;
    const blanks = layout?.blanks ?? (literals.length ? blanksIn(frame, literals, namesPlace(event)) : []);
    const columns = blanks
      .map(({ start, end, literal }) => ({
        start,
        end,
        key: literal === undefined ? keyBefore(frame, start) : String(literals[literal]?.path.at(-1)),
        literal: literals[literal ?? -1],
        spellings: [frame.slice(start, end)],
      }))
      .filter((column) => !objects.some((object) => isInside(column, object)));
    let times = 1;
    for (; layout && position + times < frames.length; times++) {
      const match = layout.match(frames[position + times] as string);
      if (!match) break;
      for (const [index, { spellings }] of columns.entries()) spellings.push(match[index + 1] as string);
    }
    // Such as a comment that keeps the connection alive.
    while (!columns.length && !objects.length && frames[position + times] === frame) times++;
    runs.push({ frame, position, times, event, literals, columns, objects });
    position += times;
  }
  return runs;
}
