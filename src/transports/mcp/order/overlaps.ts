import type { Entry } from '../../../take/entry.js';

/** Which of a server's recorded calls ran at the same time, where one of the two may have changed the server. */
export class Overlaps {
  #entries: readonly Entry[] = [];
  #seen = 0;
  readonly #byId = new Map<string, Entry>();
  /** For each write, the call that began last of those that name it in `during`. */
  readonly #lastDuring = new Map<string, Entry>();

  /** Of the calls that were sent while this one ran, the last. `entries` are all the server's recordings. */
  lastSentDuring(entry: Entry, entries: readonly Entry[]): Entry | undefined {
    this.#update(entries);
    const { id, channel } = entry.recording;
    let last = this.#lastDuring.get(id);
    for (const write of channel?.during ?? []) last = later(last, this.#byId.get(write));
    return last && last.world.now >= entry.world.now ? last : undefined;
  }

  #update(entries: readonly Entry[]): void {
    if (entries !== this.#entries || this.#seen > entries.length) {
      [this.#entries, this.#seen] = [entries, 0];
      this.#byId.clear();
      this.#lastDuring.clear();
    }
    for (; this.#seen < entries.length; this.#seen++) {
      const entry = entries[this.#seen] as Entry;
      this.#byId.set(entry.recording.id, entry);
      for (const write of entry.recording.channel?.during ?? [])
        this.#lastDuring.set(write, later(this.#lastDuring.get(write), entry) as Entry);
    }
  }
}

const later = (a?: Entry, b?: Entry): Entry | undefined => (a && (!b || a.world.now > b.world.now) ? a : b);
