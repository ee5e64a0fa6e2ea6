import { addTo } from '../core/grouped.js';
import type { Fingerprint } from '../match/fingerprint.js';
import { Sieve } from '../match/sieve.js';
import { isLabelledPlaceholder } from '../redact/labelled.js';
import type { Entry } from './entry.js';

const FEWEST_SIEVED = 16;
const NONE: readonly Entry[] = [];

/** Stays the same whichever of a request's secrets are hidden. */
const outlineOf = ({ request, pieces }: Fingerprint): string => `${request.route} ${pieces.length}`;

const hasLabelled = ({ pieces }: Fingerprint): boolean =>
  pieces.some(({ slots }) => slots.some(({ kind, value }) => kind === 'secret' && isLabelledPlaceholder(value)));

/** The lists that an entry is in. */
const keysOf = ({ print }: Entry): string[] => [
  `shape ${print.shape}`,
  `exact ${print.exact}`,
  ...(hasLabelled(print) ? [`outline ${outlineOf(print)}`] : []),
];

/** Scanned recordings by their fingerprints. Those of one file keep its order. */
export class ShapeIndex {
  readonly #lists = new Map<string, Entry[]>();
  readonly #sieves = new WeakMap<readonly Entry[], Sieve<Entry>>();

  exact({ exact }: Fingerprint): readonly Entry[] {
    return this.#lists.get(`exact ${exact}`) ?? NONE;
  }

  alike({ shape }: Fingerprint): readonly Entry[] {
    return this.#lists.get(`shape ${shape}`) ?? NONE;
  }

  /** The recordings that may have a placeholder where the request shows a secret with no label. */
  mayQuote(print: Fingerprint): readonly Entry[] {
    return this.#lists.get(`outline ${outlineOf(print)}`) ?? NONE;
  }

  /** Only for a shape that has many recordings. */
  sieve(print: Fingerprint): Sieve<Entry> | undefined {
    const alike = this.alike(print);
    if (alike.length < FEWEST_SIEVED) return undefined;
    if (!this.#sieves.has(alike)) this.#sieves.set(alike, new Sieve(alike));
    return this.#sieves.get(alike);
  }

  /** `later` are the entries that follow it in its file and have been added already. */
  add(entry: Entry, later: readonly Entry[] = NONE): void {
    for (const key of keysOf(entry)) {
      const [list, next] = [this.#lists.get(key), later.find((other) => keysOf(other).includes(key))];
      if (list && next) {
        const place = list.lastIndexOf(next);
        list.splice(place, 0, entry);
        this.#sieves.get(list)?.rewind(place);
      } else addTo(this.#lists, key, entry);
    }
  }

  /** Gives `entry` the places of `old`. False, with nothing changed, if their requests differ. */
  replace(old: Entry, entry: Entry): boolean {
    if (entry.print.exact !== old.print.exact || entry.print.shape !== old.print.shape) return false;
    for (const list of keysOf(old).map((key) => this.#lists.get(key))) list?.splice(list.indexOf(old), 1, entry);
    this.#sieves.get(this.alike(old.print))?.replace(old, entry);
    return true;
  }

  remove(entries: readonly Entry[]): void {
    const gone = new Set(entries);
    for (const key of new Set(entries.flatMap(keysOf))) {
      const others = this.#lists.get(key)?.filter((entry) => !gone.has(entry));
      if (others?.length) this.#lists.set(key, others);
      else this.#lists.delete(key);
    }
  }
}
