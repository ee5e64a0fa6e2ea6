import type { Recording, Redacted } from '../core/exchange.js';

/** One edit of one trajectory. Making it twice is the same as making it once. */
export interface Change {
  cassette: string;
  file: string;
  /** Takes the place of the recording with its id or of the first one dropped, or else goes at the end. */
  put?: Redacted<Recording>;
  drop?: string[];
}

/** The recordings of one file. A change costs the same however many there are. */
export class RecordingList {
  /** With a gap for each that has been dropped. */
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
