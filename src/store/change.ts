import { endOf, type Recording, type Redacted } from '../core/exchange.js';
import { isLaterId } from './cassette/recording-id.js';

/** One edit of one trajectory. Applying it twice has the same effect as applying it once. */
export interface Change {
  cassette: string;
  file: string;
  /**
   * Replaces the recording with the same id, or else the first one in `drop`. Otherwise it is inserted by start time.
   */
  put?: Redacted<Recording>;
  drop?: string[];
}

/**
 * True if `quick` began after `slow` and before its end. False on a channel, whose recordings stay in the order in
 * which they ended, as each refers to earlier ones.
 */
function overtook(quick: Recording, slow: Recording): boolean {
  if (slow.channel || quick.world.now > endOf(slow)) return false;
  return quick.world.now === slow.world.now ? isLaterId(quick.id, slow.id) : quick.world.now > slow.world.now;
}

/** The recordings of one file. A change costs the same however many there are. */
export class RecordingList {
  /** A dropped recording leaves an undefined gap. */
  readonly #slots: (Redacted<Recording> | undefined)[];
  #places?: Map<string, number>;
  #all?: readonly Redacted<Recording>[];

  constructor(recordings: readonly Redacted<Recording>[] = []) {
    this.#slots = [...recordings];
    this.#all = recordings;
  }

  /** A new list whenever anything has changed. */
  get all(): readonly Redacted<Recording>[] {
    const hasGaps = this.#places?.size !== this.#slots.length;
    this.#all ??= (hasGaps ? this.#slots.filter(Boolean) : this.#slots.slice()) as Redacted<Recording>[];
    return this.#all;
  }

  apply({ put, drop = [] }: Change): void {
    const slots = this.#slots;
    this.#places ??= new Map(this.all.map(({ id }, place) => [id, place]));
    this.#all = undefined;
    let first = slots.length;
    for (const id of put ? [put.id, ...drop] : drop) {
      const place = this.#places.get(id);
      if (place === undefined) continue;
      this.#places.delete(id);
      slots[place] = undefined;
      first = Math.min(first, place);
    }
    if (!put) return;
    const isNew = first === slots.length;
    // Equal requests replay in the file's order, which must be the one in which they were sent.
    for (; isNew && first > 0; first--) {
      const last = slots[first - 1];
      if (last && !overtook(last, put)) break;
      slots[first] = last;
      if (last) this.#places.set(last.id, first);
    }
    slots[first] = put;
    this.#places.set(put.id, first);
  }
}

export function applyChanges(
  recordings: readonly Redacted<Recording>[],
  changes: readonly Change[],
): readonly Redacted<Recording>[] {
  const list = new RecordingList(recordings);
  for (const change of changes) list.apply(change);
  return list.all;
}
