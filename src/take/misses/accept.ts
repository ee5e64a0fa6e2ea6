import { newRecordingId } from '../../cassette/recording-id.js';
import { addTo, grouped } from '../../core/grouped.js';
import type { Patch } from '../../match/differences.js';
import { frameOf } from '../../match/nearest.js';
import { anchorOf, fits, patched } from '../../match/patch.js';
import { placeWords } from '../../match/place-words.js';
import type { Change } from '../../store/change.js';
import type { CassetteIndex, Entry } from '../cassette-index.js';
import type { Studio } from '../studio.js';
import type { Repair } from './diagnosis.js';

interface Accepted {
  changes: Change[];
  /** Repairs whose recording is no longer as it was when the request missed. */
  outdated: number;
}

/** A repair with the recording that it was worked out for. */
interface Source {
  repair: Repair;
  model: Entry;
  /** Its patches, by the top-level field that they change. */
  fields: Map<string, { patch: Patch; isSetup: boolean }[]>;
}

function sourceOf(repair: Repair, model: Entry): Source {
  const fields: Source['fields'] = new Map();
  for (const patch of repair.patches) {
    const field = patch.path.slice(0, 2).join('.');
    addTo(fields, field, { patch, isSetup: placeWords(patch, model.print).topic === 'setup' });
  }
  return { repair, model, fields };
}

/** What a recording that did not miss itself takes over: for each field, the most patches that one source has for it. */
function inherited(entry: Entry, sources: readonly Source[]): { patches: Patch[]; from: Repair[] } {
  const best = new Map<string, { patches: Patch[]; repair: Repair }>();
  for (const { repair, model, fields } of sources) {
    const isKin = entry.file === model.file;
    for (const [field, own] of fields) {
      const most = best.get(field)?.patches.length ?? 0;
      if (own.length <= most) continue;
      const patches = own.flatMap(({ patch, isSetup }) =>
        (isSetup || isKin) && fits(patch, entry, model, isKin) ? [patch] : [],
      );
      if (patches.length > most) best.set(field, { patches, repair });
    }
  }
  const chosen = [...best.values()];
  return { patches: chosen.flatMap(({ patches }) => patches), from: chosen.map(({ repair }) => repair) };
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

function acceptIn(index: CassetteIndex, sources: Source[], kept: ReadonlySet<string>, studio: Studio): Change[] {
  const acceptedAt = new Date().toISOString();
  const change = (entry: Entry, patches: Patch[], from: Repair[], isCopy: boolean): Change => {
    const { cassette, file, recording } = entry;
    const id = isCopy ? newRecordingId() : recording.id;
    const folders = from.map((repair) => repair.folders);
    const edited = patched(entry, patches, folders, index.fingerprinter);
    return { cassette, file, put: studio.redactor.recording({ ...recording, ...edited, id, acceptedAt }) };
  };
  const byFile = grouped(sources, ({ model }) => model.file);
  const general = setupSources(sources);
  return index.entries().flatMap((entry) => {
    const kin = byFile.get(entry.file) ?? [];
    const own = kin.filter(({ model }) => model === entry);
    const isKept = kept.has(entry.key);
    // A recording that some request still matches, or that two changed requests lay claim to, is copied.
    if (own.length) return own.map(({ repair }, at) => change(entry, repair.patches, [repair], isKept || at > 0));
    if (isKept && !kin.some(({ repair }) => repair.wasReplayed)) return [];
    const { patches, from } = inherited(entry, isKept ? kin : [...kin, ...general(entry)]);
    return patches.length ? [change(entry, patches, from, isKept)] : [];
  });
}

/**
 * Works out the changes to stored requests that make them match what was sent. A changed message is carried into the
 * later turns of its trajectory; a changed system prompt or tool into every recording of the cassette that has it.
 * Recordings in `replayed` still match as they are, and those of `pending` repairs await their own turn: both stay.
 */
export function accept(studio: Studio, repairs: Repair[], pending: Repair[], replayed: readonly string[]): Accepted {
  const kept = new Set([...replayed, ...pending.map(({ key }) => key)]);
  let outdated = 0;
  const groups = grouped(repairs, ({ cassette, rules }) => JSON.stringify([cassette, rules]));
  const changes = [...groups.values()].flatMap((own) => {
    const { cassette, rules } = own[0] as Repair;
    const index = studio.index(cassette, rules);
    const sources = own.flatMap((repair) => {
      const { file, key, exact } = repair;
      const model = index.entriesOf(file).find((entry) => entry.key === key && entry.print.exact === exact);
      return model ? sourceOf(repair, model) : [];
    });
    outdated += own.length - sources.length;
    index.loadAll();
    return acceptIn(index, sources, kept, studio);
  });
  return { changes, outdated };
}
