import type { RepriseError } from '../../core/error.js';
import type { Recording, Redacted } from '../../core/exchange.js';
import { type Json, listAt, mapChildren } from '../../core/json.js';
import {
  checkFormat,
  FORMAT,
  fromStored,
  parseTrajectory,
  printTrajectory,
  type StoredExchange,
  toStored,
} from '../../store/cassette/format.js';
import { migratedExchange } from '../../store/cassette/format-1.js';
import { BodyReader, BodyWriter } from '../../store/cassette/shared-values.js';
import { applyChanges, type Change } from '../../store/change.js';
import { damageAt } from '../../store/damage.js';
import { checkHeap } from '../../store/heap-check.js';
import type { StoredTrajectory } from '../../store/store.js';

type Recordings = readonly Redacted<Recording>[];

export const NOTHING: Buffer = Buffer.alloc(0);
/** A shorter trajectory is always written whole. */
const SHORTEST_PATCHED = 16;

/** What goes to Redis for a trajectory: its whole file, or one more patch. */
export interface TrajectoryWrite {
  isPatch: boolean;
  bytes: Buffer;
  /** How many of our changes it holds. */
  count: number;
}

/** A patch refers to the last request before it, as a file would, and so holds only a turn's new messages. */
function writerAfter(recordings: Recordings): { writer: BodyWriter; reader: BodyReader } {
  const [writer, reader, last] = [new BodyWriter(), new BodyReader(), recordings.at(-1)];
  if (last) reader.read(last.id, writer.write(last.id, last.request.body));
  return { writer, reader };
}

function printPatch(before: Recordings, changes: readonly Change[]): string {
  const { writer } = writerAfter(before);
  // A recording may be put twice, and a reference must lead to one body.
  const stored = changes.map(({ put, drop }, place) => ({ put: put && toStored(put, writer, place), drop }));
  return JSON.stringify({ format: FORMAT, changes: stored });
}

/** In format 1 a patch is a bare list of changes. */
function changesIn(patch: Json): Json[] {
  if (Array.isArray(patch))
    return patch.map((change) =>
      mapChildren(change, (value, key) => (key === 'put' ? migratedExchange(value) : value)),
    );
  checkFormat(patch, FORMAT);
  return listAt(patch, 'changes');
}

function applyPatch(before: Recordings, patch: Buffer): Recordings {
  const { reader } = writerAfter(before);
  const stored = changesIn(JSON.parse(String(patch))) as { put?: StoredExchange; drop?: string[] }[];
  const changes = stored.map(({ put, drop }, place) => ({
    cassette: '',
    file: '',
    put: put && fromStored(put, reader, `${place}`),
    drop,
  }));
  return applyChanges(before, changes);
}

/**
 * A trajectory as Redis has it, with our unsaved changes on top. Redis has a file and the patches since it was written,
 * so that a turn costs the same however many came before it. Nothing is parsed until it is read.
 */
export class RedisTrajectory implements StoredTrajectory {
  readonly pending: Change[] = [];
  #file = NOTHING;
  #patches: Buffer[] = [];
  /** The parsed file, with its first `patches` patches applied. */
  #stored?: { recordings: Recordings; patches: number };
  #view?: Pick<StoredTrajectory, 'recordings' | 'damage'>;
  /** What we have sent last. When it comes back, it need not be parsed. */
  #sent?: TrajectoryWrite & { recordings: Recordings };

  constructor(readonly location: string) {}

  get recordings(): Recordings {
    return this.#viewed().recordings;
  }

  get damage(): RepriseError | undefined {
    return this.#viewed().damage;
  }

  get patchCount(): number {
    return this.#patches.length;
  }

  get isEmpty(): boolean {
    return !this.#file.length && !this.pending.length;
  }

  /** The file as it would be in a folder, without our unsaved changes. */
  get bytes(): Buffer {
    return this.#patches.length && !this.damage ? Buffer.from(printTrajectory(this.#read())) : this.#file;
  }

  /** A new file takes the place of the old one and its patches. */
  setFile(bytes: Buffer): void {
    if (!this.#patches.length && bytes.equals(this.#file)) return;
    [this.#file, this.#patches, this.#stored] = [bytes, [], undefined];
    this.#arrived(bytes);
  }

  /** Two reads at once may both bring the same patch. */
  addPatch(place: number, bytes: Buffer): void {
    if (place !== this.#patches.length) return;
    this.#patches.push(bytes);
    this.#arrived(bytes);
  }

  change(change: Change): void {
    this.pending.push(change);
    this.#view = undefined;
  }

  /** Notes that Redis has the oldest `count` of our changes. */
  saved(count: number): void {
    this.pending.splice(0, count);
    this.#view = undefined;
  }

  /** Keeps only the bytes, which take a fraction of the memory. */
  release(): void {
    if (!this.pending.length) [this.#stored, this.#view] = [undefined, undefined];
  }

  /** The file is written anew when patches could make up half of it, which keeps the sum of all writes linear. */
  nextWrite(): TrajectoryWrite {
    const before = this.#read();
    const { recordings } = this;
    const isPatch =
      recordings.length >= SHORTEST_PATCHED && this.#patches.length + this.pending.length < before.length / 2;
    let text = '';
    if (isPatch) text = printPatch(before, this.pending);
    else if (recordings.length) text = printTrajectory(recordings);
    this.#sent = { isPatch, bytes: Buffer.from(text), count: this.pending.length, recordings };
    return this.#sent;
  }

  #arrived(bytes: Buffer): void {
    if (this.#sent?.bytes.equals(bytes))
      this.#stored = { recordings: this.#sent.recordings, patches: this.#patches.length };
    else this.#view = undefined;
    this.#sent = undefined;
  }

  #read(): Recordings {
    this.#stored ??= { recordings: this.#file.length ? parseTrajectory(this.#file) : [], patches: 0 };
    const stored = this.#stored;
    for (; stored.patches < this.#patches.length; stored.patches++)
      stored.recordings = applyPatch(stored.recordings, this.#patches[stored.patches] as Buffer);
    return stored.recordings;
  }

  #viewed(): Pick<StoredTrajectory, 'recordings' | 'damage'> {
    if (!this.#view && !this.#stored && this.#file.length) checkHeap(this.location, this.#file.length);
    try {
      this.#view ??= { recordings: this.pending.length ? applyChanges(this.#read(), this.pending) : this.#read() };
    } catch (error) {
      this.#view = { recordings: [], damage: damageAt(this.location, error, 'Replace it with reprise push.') };
    }
    return this.#view;
  }
}
