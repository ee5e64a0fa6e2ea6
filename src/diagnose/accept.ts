import type { Recording } from '../core/exchange.js';
import { addTo, grouped } from '../core/grouped.js';
import { sumOf } from '../core/sum.js';
import { modelOf } from '../dialects/conversation.js';
import type { Change } from '../store/change.js';
import type { CassetteIndex, Entry } from '../take/cassette-index.js';
import type { Patch, Repair } from '../take/miss.js';
import type { Run } from '../take/run.js';
import { asCopies, originOf } from './copies.js';
import { frameOf } from './nearest.js';
import { anchorOf, fits, patched } from './patch.js';
import { placeWords } from './place-words.js';

interface Accepted {
  changes: Change[];
  /** How many of the changes add a recording beside an old one. */
  copies: number;
  /** Repairs whose recording is no longer as it was when the request missed. */
  outdated: Repair[];
}

/** A repair with the recording that it was worked out for. */
interface Source {
  repair: Repair;
  model: Entry;
  /** Its patches, by the top-level field that they change. */
  fields: Map<string, { patch: Patch; isSetup: boolean }[]>;
  /** True if nothing else can rely on the old request, so that it need not be kept. */
  isInPlace: boolean;
}

function sourceOf(repair: Repair, model: Entry): Source {
  const fields: Source['fields'] = new Map();
  // A test may be run once for each of several models or temperatures.
  let isInPlace = !!repair.isOwn;
  for (const patch of repair.patches) {
    const field = patch.path.slice(0, 2).join('.');
    const { topic } = placeWords(patch, model.print);
    addTo(fields, field, { patch, isSetup: topic === 'setup' });
    isInPlace &&= topic !== 'setting' && patch.path[0] === 'body';
  }
  return { repair, model, fields, isInPlace };
}

interface PatchedEntry {
  entry: Entry;
  patches: Patch[];
  from: Source[];
}

/** What a recording that did not miss itself takes over: for each field, the most patches that one source has for it. */
function inherited(entry: Entry, sources: readonly Source[]): PatchedEntry {
  const best = new Map<string, { patches: Patch[]; source: Source }>();
  for (const source of sources) {
    const { model, fields } = source;
    if (modelOf(entry.recording.request) !== modelOf(model.recording.request)) continue;
    const isKin = entry.file === model.file;
    for (const [field, own] of fields) {
      const most = best.get(field)?.patches.length ?? 0;
      if (own.length <= most) continue;
      const patches = own.flatMap(({ patch, isSetup }) =>
        (isSetup || isKin) && fits(patch, entry, model, isKin) ? [patch] : [],
      );
      if (patches.length > most) best.set(field, { patches, source });
    }
  }
  const chosen = [...best.values()];
  return { entry, patches: chosen.flatMap(({ patches }) => patches), from: chosen.map(({ source }) => source) };
}

const setupPatches = ({ fields }: Source): Patch[] =>
  [...fields.values()].flat().flatMap(({ patch, isSetup }) => (isSetup ? [patch] : []));

/** Gives the sources in other files whose change to the setup may fit a recording. */
function setupSources(sources: readonly Source[]): (entry: Entry) => Source[] {
  // Of those that make the same change to the same setup, one is enough.
  const distinct = new Map(
    sources.map((each) => [JSON.stringify([setupPatches(each), frameOf(each.model.print)]), each]),
  );
  const anchored = [...distinct.values()].flatMap((source) =>
    [...new Set(setupPatches(source).map((patch) => anchorOf(patch, source.model.print)))].map((anchor) => ({
      anchor,
      source,
    })),
  );
  const byAnchor = grouped(anchored, ({ anchor }) => anchor);
  return ({ print }) => print.pieces.flatMap(({ shape }) => byAnchor.get(shape)?.map(({ source }) => source) ?? []);
}

/** Of a recording and its earlier copies, one takes a change over: that which has its source's setup, or else the last. */
function onePerOrigin(edits: PatchedEntry[]): PatchedEntry[] {
  const hasSameSetup = ({ entry, from }: PatchedEntry): boolean =>
    from.some(({ model }) => frameOf(model.print) === frameOf(entry.print));
  return [...grouped(edits, ({ entry }) => originOf(entry.recording)).values()].flatMap((own) => {
    if (!own.some(({ entry }) => entry.recording.acceptedAt)) return own;
    return (own.findLast(hasSameSetup) ?? own.at(-1)) as PatchedEntry;
  });
}

/** The edits to one file: first those of the recordings that missed, then what the others take over. */
function editsIn(
  entries: Entry[],
  kin: Source[],
  general: (entry: Entry) => Source[],
  kept: ReadonlySet<string>,
): PatchedEntry[] {
  const own = kin.map((source): PatchedEntry => ({ entry: source.model, patches: source.repair.patches, from: [source] }));
  const missed = new Set(kin.map(({ model }) => model));
  const missedOrigins = new Set([...missed].map(({ recording }) => originOf(recording)));
  const hasCopies = entries.some(({ recording }) => recording.acceptedAt);
  const others = entries.flatMap((entry) => {
    const isKept = kept.has(entry.key);
    if (missed.has(entry) || (hasCopies && missedOrigins.has(originOf(entry.recording)))) return [];
    if (isKept && !kin.some(({ repair }) => repair.wasReplayed)) return [];
    const edit = inherited(entry, isKept ? kin : [...kin, ...general(entry)]);
    return edit.patches.length ? edit : [];
  });
  return [...own, ...onePerOrigin(others)];
}

function acceptIn(
  index: CassetteIndex,
  sources: Source[],
  kept: ReadonlySet<string>,
  run: Run,
): Omit<Accepted, 'outdated'> {
  const acceptedAt = new Date().toISOString();
  const byFile = grouped(sources, ({ model }) => model.file);
  // In a cassette that tests share, another file may be the conversation of a test that did not run.
  const general = setupSources(sources.filter(({ isInPlace }) => isInPlace));
  const changes: Change[] = [];
  let copies = 0;
  for (const [file, entries] of grouped(index.entries(), (entry) => entry.file)) {
    const replacements: Recording[] = [];
    /** A recording that two changed requests lay claim to is copied once for each, in separate rounds. */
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
 * Works out the changes that make stored requests match what was sent, and carries them into the other turns of each
 * trajectory. Only a test's own cassette is edited in place, and there a changed system prompt or tool reaches every
 * file. Anywhere else a test that did not run may rely on the old request, so a copy is edited.
 * Recordings in `replayed` still match as they are, and those of `pending` repairs await their own turn: both stay.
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
      const model = index.entriesOf(file).find((entry) => entry.key === key && entry.print.exact === exact);
      if (!model) outdated.push(repair);
      return model ? sourceOf(repair, model) : [];
    });
    index.loadAll();
    return acceptIn(index, sources, kept, run);
  });
  return { changes: parts.flatMap(({ changes }) => changes), copies: sumOf(parts, ({ copies }) => copies), outdated };
}
