import path from 'node:path';
import { digest } from '../core/digest.js';
import { type Folders, targetOf } from '../core/exchange.js';
import { Bindings } from '../match/bindings.js';
import { Comparison, type Side } from '../match/comparison.js';
import { Differ, type Difference, type Patch } from '../match/differences.js';
import { Fingerprinter, slotsOf } from '../match/fingerprint.js';
import { foldersInUse } from '../match/folders.js';
import { messageCount, nearest } from '../match/nearest.js';
import { placeWords, type Topic, turnOf } from '../match/place-words.js';
import { compileRules, type Rule } from '../match/rules.js';
import { suggestRules } from '../match/suggest.js';
import { shown } from '../store/trajectory-file.js';
import type { Entry } from './cassette-index.js';
import type { Take } from './take.js';

export interface Change {
  place: string;
  topic: Topic;
  tool?: string;
  recorded?: string;
  present?: string;
}

/** What `reprise accept` needs to bring a recording in line. */
export interface Repair {
  cassette: string;
  file: string;
  id: string;
  /** The recording's fingerprint, to notice that it has changed since. */
  exact: string;
  patches: Patch[];
  folders: Folders;
}

export interface Miss {
  cassette: string;
  target: string;
  reason: 'no-cassette' | 'unknown' | 'used-up' | 'further' | 'changed';
  /** Equal for misses that one change explains. */
  signature: string;
  /** Where the cassette is, or would be. */
  folder: string;
  nearest?: { file: string; turn: number; repeats?: number };
  /** The first few differences. */
  changes: Change[];
  changeCount: number;
  /** True if only system prompts and tool definitions differ. */
  isSetupOnly?: boolean;
  /** Rules that would forgive the differences, if those look like noise. */
  rules?: Rule[];
  damage: string[];
  repair?: Repair;
}

const SHOWN_CHANGES = 3;

/** The suggested rules, if they do make the two requests match. */
function provenRules(differences: Difference[], entry: Entry, asked: Side, take: Take): Rule[] | undefined {
  const rules = suggestRules(differences);
  if (!rules) return undefined;
  const fingerprinter = new Fingerprinter(compileRules([...take.studio.rules, ...rules]));
  const [a, b] = [entry, asked].map(({ print, world }) => ({
    world,
    print: fingerprinter.of(print.request, print.odd),
  })) as [Side, Side];
  return a.print.shape === b.print.shape && new Comparison(a, b, new Bindings()).all() ? rules : undefined;
}

/** Says why a request has no recording. It changes nothing in the take. */
export function diagnose(take: Take, asked: Side): Miss {
  const { index, cursors, studio } = take;
  const folder = shown(path.join(studio.store.dir, index.cassette));
  const target = targetOf(asked.print.request);
  const damage = index.allDamage().map(({ message }) => message);
  const base = { cassette: take.cassette, target, folder, changes: [], changeCount: 0, damage };
  const located = ({ file, print }: Entry): Miss['nearest'] => ({ file: path.join(folder, file), turn: turnOf(print) });

  const repeats = cursors.all(asked);
  if (repeats[0]) {
    const where = { ...(located(repeats[0].entry) as { file: string; turn: number }), repeats: repeats.length };
    return { ...base, reason: 'used-up', signature: `used-up ${repeats[0].entry.key}`, nearest: where };
  }
  const entries = index.entries();
  const entry = nearest(asked.print, entries, (each) => cursors.usesOf(each) > 0);
  if (!entry) {
    const reason = entries.length || damage.length ? 'unknown' : 'no-cassette';
    return { ...base, reason, signature: reason === 'unknown' ? `unknown ${target}` : reason };
  }

  const differ = (bindings: Bindings): Difference[] =>
    new Differ(new Comparison(entry, asked, bindings), studio.fingerprinter.rules).differences();
  const differences = differ(take.bindings);
  const changes: Change[] = differences.map(({ patch, recorded, present }) => ({
    ...placeWords(patch, entry.print),
    recorded,
    present,
  }));
  if (!changes.length)
    changes.push({ place: 'an id that an earlier request of this take had another value for', topic: 'message' });
  const isSetupOnly = changes.every(({ topic }) => topic === 'setup');
  const isAdded = ({ patch }: Difference, at: number): boolean =>
    patch.op === 'insert' && patch.path.length === 3 && changes[at]?.topic !== 'setup';
  const isFurther = differences.length > 0 && differences.every(isAdded) && cursors.usesOf(entry) > 0;
  // An answer that this take has already given to another request, or one from another turn, is not this one's.
  const isAcceptable =
    differences.length > 0 &&
    !cursors.usesOf(entry) &&
    (isSetupOnly || messageCount(entry.print) === messageCount(asked.print));
  const paths = slotsOf(asked.print).flatMap(({ kind, value }) => (kind === 'path' ? [value] : []));
  const { cassette, file, recording, print } = entry;
  return {
    ...base,
    reason: isFurther ? 'further' : 'changed',
    signature: digest(
      [
        ...new Set(differences.map(({ change }, at) => `${changes[at]?.place.replace(/, turn \d+/, '')} ${change}`)),
      ].join(),
    ),
    nearest: located(entry),
    changes: changes.slice(0, SHOWN_CHANGES),
    changeCount: changes.length,
    isSetupOnly,
    rules: provenRules(differences, entry, asked, take),
    repair: isAcceptable
      ? {
          cassette,
          file,
          id: recording.id,
          exact: print.exact,
          patches: differences.map(({ patch }) => patch),
          folders: foldersInUse(asked.world.folders, paths),
        }
      : undefined,
  };
}
