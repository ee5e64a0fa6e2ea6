import type { Recording } from '../core/exchange.js';
import { addTo, grouped } from '../core/grouped.js';
import { sumOf } from '../core/sum.js';
import { modelOf } from '../dialects/conversation.js';
import type { Change } from '../store/change.js';
import type { CassetteIndex } from '../take/cassette-index.js';
import type { Entry } from '../take/entry.js';
import type { Patch, Repair } from '../take/miss.js';
import type { Run } from '../take/run.js';
import { asCopies, originOf } from './copies.js';
import { setupOf } from './nearest.js';
import { anchorOf, fits, patched } from './patch.js';
import { placeWords } from './place-words.js';

interface Accepted {
  changes: Change[];
  /** How many of the changes add a recording beside an old one. */
  copies: number;
  /** Repairs whose recording is no longer as it was when the request missed. */
  outdated: Repair[];
}

/** A repair, with the recording that missed, for which it was computed. */
interface RepairSource {
  repair: Repair;
  base: Entry;
  /** Its patches, by the top-level field that they change. */
  fields: Map<string, { patch: Patch; isSetup: boolean }[]>;
  /** True if nothing else can rely on the old request, so that it need not be kept. */
  isInPlace: boolean;
}

function sourceOf(repair: Repair, base: Entry): RepairSource {
  const fields: RepairSource['fields'] = new Map();
  // A changed setting is never edited in place: a test may run once for each of several models or temperatures.
  let isInPlace = !!repair.isOwn;
  for (const patch of repair.patches) {
    const field = patch.path.slice(0, 2).join('.');
    const { topic } = placeWords(patch, base.print);
    addTo(fields, field, { patch, isSetup: topic === 'setup' });
    isInPlace &&= topic !== 'setting' && patch.path[0] === 'body';
  }
  return { repair, base, fields, isInPlace };
}

interface PatchedEntry {
  entry: Entry;
  patches: Patch[];
  from: RepairSource[];
}

/** The patches for a recording that did not miss: for each field, those of the source that has the most that fit. */
function inherited(entry: Entry, sources: readonly RepairSource[]): PatchedEntry {
  const best = new Map<string, { patches: Patch[]; source: RepairSource }>();
  for (const source of sources) {
    const { base, fields } = source;
    if (modelOf(entry.recording.request) !== modelOf(base.recording.request)) continue;
    const isSameFile = entry.file === base.file;
    for (const [field, own] of fields) {
      const most = best.get(field)?.patches.length ?? 0;
      if (own.length <= most) continue;
      const patches = own.flatMap(({ patch, isSetup }) =>
        (isSetup || isSameFile) && fits(patch, entry, base, isSameFile) ? [patch] : [],
      );
      if (patches.length > most) best.set(field, { patches, source });
    }
  }
  const chosen = [...best.values()];
  return { entry, patches: chosen.flatMap(({ patches }) => patches), from: chosen.map(({ source }) => source) };
}

const setupPatches = ({ fields }: RepairSource): Patch[] =>
  [...fields.values()].flat().flatMap(({ patch, isSetup }) => (isSetup ? [patch] : []));

/**
 * Returns a function that lists the sources, of any file, whose change to system prompt or tools may fit a recording.
 */
function setupSources(sources: readonly RepairSource[]): (entry: Entry) => RepairSource[] {
  // Of those that make the same change to the same setup, one is enough.
  const distinct = new Map(
    sources.map((each) => [JSON.stringify([setupPatches(each), setupOf(each.base.print)]), each]),
  );
  const anchored = [...distinct.values()].flatMap((source) =>
    [...new Set(setupPatches(source).map((patch) => anchorOf(patch, source.base.print)))].map((anchor) => ({
      anchor,
      source,
    })),
  );
  const byAnchor = grouped(anchored, ({ anchor }) => anchor);
  return ({ print }) => print.pieces.flatMap(({ shape }) => byAnchor.get(shape)?.map(({ source }) => source) ?? []);
}

/**
 * Of a recording and the copies that earlier accepts made, patch only one: that with its source's system prompt and
 * tools, or else the last.
 */
function onePerOrigin(edits: PatchedEntry[]): PatchedEntry[] {
  const hasSameSetup = ({ entry, from }: PatchedEntry): boolean =>
    from.some(({ base }) => setupOf(base.print) === setupOf(entry.print));
  return [...grouped(edits, ({ entry }) => originOf(entry.recording)).values()].flatMap((own) => {
    if (!own.some(({ entry }) => entry.recording.acceptedAt)) return own;
    return (own.findLast(hasSameSetup) ?? own.at(-1)) as PatchedEntry;
  });
}

/** The edits to one file: first to the recordings that missed, then to the others that inherit their patches. */
function editsIn(
  entries: Entry[],
  sameFile: RepairSource[],
  general: (entry: Entry) => RepairSource[],
  kept: ReadonlySet<string>,
): PatchedEntry[] {
  const own = sameFile.map(
    (source): PatchedEntry => ({ entry: source.base, patches: source.repair.patches, from: [source] }),
  );
  const missed = new Set(sameFile.map(({ base }) => base));
  const missedOrigins = new Set([...missed].map(({ recording }) => originOf(recording)));
  const hasCopies = entries.some(({ recording }) => recording.acceptedAt);
  const others = entries.flatMap((entry) => {
    const isKept = kept.has(entry.key);
    if (missed.has(entry) || (hasCopies && missedOrigins.has(originOf(entry.recording)))) return [];
    if (isKept && !sameFile.some(({ repair }) => repair.wasReplayed)) return [];
    const edit = inherited(entry, isKept ? sameFile : [...sameFile, ...general(entry)]);
    return edit.patches.length ? edit : [];
  });
  return [...own, ...onePerOrigin(others)];
}

function acceptIn(
  index: CassetteIndex,
  sources: RepairSource[],
  kept: ReadonlySet<string>,
  run: Run,
): Omit<Accepted, 'outdated'> {
  const acceptedAt = new Date().toISOString();
  const byFile = grouped(sources, ({ base }) => base.file);
  // In a cassette that tests share, another file may be the conversation of a test that did not run.
  const general = setupSources(sources.filter(({ isInPlace }) => isInPlace));
  const changes: Change[] = [];
  let copies = 0;
  for (const [file, entries] of grouped(index.entries(), (entry) => entry.file)) {
    const replacements: Recording[] = [];
    /** If two changed requests patch the same recording, it is copied once for each, in separate rounds. */
    const rounds = new Map<number, Recording[]>();
    const claims = new Map<Entry, number>();
    for (const { entry, patches, from } of editsIn(entries, byFile.get(file) ?? [], general, kept)) {
      const folders = from.map(({ repair }) => repair.folders);
      const edited = { ...entry.recording, ...patched(entry, patches, folders, index.fingerprinter), acceptedAt };
      const round = claims.get(entry) ?? 0;
      claims.set(entry, round + 1);
      if (!round && !kept.has(entry.key) && from.every(({ isInPlace }) => isInPlace)) replacements.push(edited);
      else addTo(rounds, round, edited);
    }
    const recordings = entries.map(({ recording }) => recording);
    const added = [...rounds.values()].flatMap((edited) => asCopies(edited, recordings));
    copies += added.length;
    for (const recording of [...replacements, ...added])
      changes.push({ cassette: index.cassette, file, put: run.redactor.recording(recording) });
  }
  return { changes, copies };
}

/**
 * Computes the changes that make stored requests match what was sent, and applies them to the other turns of each
 * trajectory too. Only a test's own cassette is edited in place, and there a changed system prompt or tool is applied
 * to every file. In any other cassette a copy is edited, as a test that did not run may need the old request.
 * Recordings in `replayed`, which still match, and those of `pending` repairs are not changed.
 */
export function accept(run: Run, repairs: Repair[], pending: Repair[], replayed: readonly string[]): Accepted {
  const kept = new Set([...replayed, ...pending.map(({ key }) => key)]);
  const outdated: Repair[] = [];
  const groups = grouped(repairs, ({ cassette, rules }) => JSON.stringify([cassette, rules]));
  const parts = [...groups.values()].map((own) => {
    const { cassette, rules } = own[0] as Repair;
    const index = run.index(cassette, rules);
    const sources = own.flatMap((repair) => {
      const { file, key, exact } = repair;
      const base = index.entriesOf(file).find((entry) => entry.key === key && entry.print.exact === exact);
      if (!base) outdated.push(repair);
      return base ? sourceOf(repair, base) : [];
    });
    index.loadAll();
    return acceptIn(index, sources, kept, run);
  });
  return { changes: parts.flatMap(({ changes }) => changes), copies: sumOf(parts, ({ copies }) => copies), outdated };
}
