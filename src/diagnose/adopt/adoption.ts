import type { Recording } from '../../core/exchange.js';
import { addTo, grouped } from '../../core/grouped.js';
import type { Side } from '../../match/comparison.js';
import { pathsOf } from '../../match/fingerprint.js';
import { foldersInUse } from '../../match/folders.js';
import type { Redactor } from '../../redact/redactor.js';
import { newRecordingId } from '../../store/cassette/recording-id.js';
import type { Change } from '../../store/change.js';
import type { CassetteIndex } from '../../take/cassette-index.js';
import { provenEdit } from '../patch.js';
import { matches } from '../shared-turns.js';
import { type Drift, driftOf } from './drift.js';
import type { InOrder, Pair } from './in-order.js';

/** The recording with the request that was sent. It keeps its date, unless the request matches only with today's. */
function withPresentRequest({ entry, asked, differences = [] }: Pair, { fingerprinter }: CassetteIndex): Recording {
  const patches = differences.map(({ patch }) => patch);
  const folders = foldersInUse(asked.world.folders, pathsOf(asked.print));
  const whole = { request: asked.print.request, world: { ...asked.world, folders }, aliases: undefined };
  return { ...entry.recording, ...(provenEdit(entry, patches, folders, asked, fingerprinter) ?? whole) };
}

/** Equal requests replay in the order of their file. So those that have become equal move to the first one's file. */
function movesOf(pairs: Pair[]): Map<Pair, string> {
  const moves = new Map<Pair, string>();
  for (const alike of grouped(pairs, ({ asked }) => asked.print.shape).values()) {
    const { file } = (alike[0] as Pair).entry;
    if (alike.some(({ differences }) => differences) && alike.some(({ entry }) => entry.file !== file))
      for (const pair of alike.slice(1)) moves.set(pair, file);
  }
  return moves;
}

/** The changes that make imported recordings match the requests that they answered in one run. */
export class Adoption {
  readonly changes: Change[] = [];
  /** The differences of each request that is adopted. */
  readonly drift: Drift[][] = [];
  /** The keys of recordings that some test sent as they are. */
  readonly #matched: ReadonlySet<string>;
  /** By a recording's key: the requests that it has been given. Tests that share a cassette may send different ones. */
  readonly #adopted = new Map<string, Side[]>();
  readonly #acceptedAt = new Date().toISOString();

  constructor(takes: Map<InOrder, Redactor>) {
    this.#matched = new Set([...takes.keys()].flatMap(({ matched }) => [...matched]));
    for (const [{ pairs, index }, redactor] of takes) {
      const moves = movesOf(pairs);
      for (const pair of pairs) this.#add(pair, index, redactor, moves.get(pair));
    }
  }

  #add(pair: Pair, index: CassetteIndex, redactor: Redactor, movedTo?: string): void {
    const { entry, asked, differences } = pair;
    const { cassette, key } = entry;
    const earlier = this.#adopted.get(key) ?? [];
    if (differences ? earlier.some((other) => matches(other, asked)) : !movedTo) return;
    let { recording }: { recording: Recording } = entry;
    const isCopy = !!differences && (earlier.length > 0 || this.#matched.has(key));
    if (differences) {
      addTo(this.#adopted, key, asked);
      this.drift.push(driftOf(entry, differences, redactor));
      recording = { ...withPresentRequest(pair, index), acceptedAt: this.#acceptedAt };
    }
    if (isCopy) recording = { ...recording, id: newRecordingId() };
    else if (movedTo) this.changes.push({ cassette, file: entry.file, drop: [recording.id] });
    this.changes.push({ cassette, file: movedTo ?? entry.file, put: redactor.recording(recording) });
  }
}
