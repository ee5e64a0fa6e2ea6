/** For each object. Memos come and go with credentials, and their notes must not pile up. */
const MOST_NOTES = 8;

/** A subclass of this adds its fields to the given object, not to a new one. */
class Existing {
  constructor(value: object) {
    // biome-ignore lint/correctness/noConstructorReturn: that is the purpose
    return value;
  }
}

class Noted extends Existing {
  /** The number of a `Notes`, then its note, and so on. */
  readonly #list: unknown[] = [];

  static listOf(value: object): unknown[] {
    return (#list in value ? value : new Noted(value)).#list;
  }
}

let made = 0;

/**
 * A cache by object, kept in a private field of the object itself, which no copy, comparison or JSON text can see.
 * A `WeakMap` is much slower to read, and keeps what a request leaves behind alive until a full collection.
 */
export class Notes<Key extends object, Note> {
  readonly #id = ++made;

  get(key: Key, make: (key: Key) => Note): Note {
    const list = Noted.listOf(key);
    for (let at = 0; at < list.length; at += 2) if (list[at] === this.#id) return list[at + 1] as Note;
    const note = make(key);
    if (list.push(this.#id, note) > 2 * MOST_NOTES) list.splice(0, 2);
    return note;
  }
}
