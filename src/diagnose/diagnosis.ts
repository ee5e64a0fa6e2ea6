import path from 'node:path';
import { digest } from '../core/digest.js';
import { targetOf } from '../core/exchange.js';
import { shown } from '../core/files.js';
import { listAt } from '../core/json.js';
import { Comparison, type Side } from '../match/comparison.js';
import { type Fingerprint, pathsOf } from '../match/fingerprint.js';
import { foldersInUse } from '../match/folders.js';
import { isNamedAfter } from '../store/cassette/name.js';
import type { CassetteIndex } from '../take/cassette-index.js';
import type { Entry } from '../take/entry.js';
import type { Miss, PlaceChange, Repair } from '../take/miss.js';
import type { Take } from '../take/take.js';
import { Differ, type Difference } from './differences.js';
import { swappedAnswers } from './equal-parallel.js';
import { signOfNoise } from './learn/signs.js';
import { kindOf, messageCount, Neighbours, replyForm } from './nearest.js';
import { provenEdit } from './patch.js';
import { type PlaceWords, placeWords, turnOf } from './place-words.js';
import { crossing, matches, sharedTurn } from './shared-turns.js';

const KEPT_CHANGES = 50;
const SEARCHED_FOR_NOISE = 10;

/**
 * True if the nearest recording may belong to another request: it has answered one, or one of `rivals` went unused.
 * `rivals` are the recordings of a turn that several conversations share, so an unused one may be for a test that did
 * not run. Callers use `bind`, because a closure would keep the take's requests alive in the cause.
 */
const mayBelongToAnother = (uses: Map<string, number>, key: string | undefined, rivals: string[]): boolean =>
  (key !== undefined && uses.has(key)) || rivals.some((rival) => !uses.has(rival));

/** How to make the recording match, if its answer can stand for this request and the edit does make it match. */
function provenRepair(differences: Difference[], entry: Entry, asked: Side, take: Take): Repair | undefined {
  const { cassette, file, key, print } = entry;
  const wasReplayed = take.cursors.usesOf(entry) > 0;
  // An answer that this take has already used, or that is from another turn, cannot be kept for this request.
  if (take.cursors.isSpent(entry) || messageCount(print) !== messageCount(asked.print)) return undefined;
  if (!differences.length || differences.some(({ mayBeSecret }) => mayBeSecret)) return undefined;
  if (replyForm(print) !== replyForm(asked.print)) return undefined;
  const patches = differences.map(({ patch }) => patch);
  const folders = foldersInUse(asked.world.folders, pathsOf(asked.print));
  const isOwn = !!take.test && isNamedAfter(take.cassette, take.test.title);
  return provenEdit(entry, patches, folders, asked, take.index.fingerprinter)
    ? { cassette, file, key, exact: print.exact, patches, folders, wasReplayed, isOwn, rules: take.options.rules }
    : undefined;
}

/** An item that was taken out in one place and put in at another has only moved. */
function withMoves(changes: PlaceChange[]): PlaceChange[] {
  const stem = ({ place }: PlaceChange): string => place.replace(/ \((?:added|removed)\)$/, '');
  const counterpartOf = (change: PlaceChange): PlaceChange | undefined =>
    stem(change) === change.place
      ? undefined
      : changes.find(
          (other) =>
            stem(other) === stem(change) && other.recorded === change.present && other.present === change.recorded,
        );
  return changes.flatMap((change) => {
    if (!counterpartOf(change)) return [change];
    return change.recorded ? [{ place: `${stem(change)} (moved)`, topic: change.topic }] : [];
  });
}

/**
 * Explains a mismatch in which no single value differs: conflicting times, an id bound before, or the order of keys.
 */
function unplacedChange(comparison: Comparison<Fingerprint>): PlaceChange {
  const {
    recorded: then,
    present: now,
    rebinds: [rebind],
  } = comparison;
  const conflict = then.print.shape === now.print.shape && comparison.timeConflict();
  if (conflict) return { ...conflict, topic: 'message' };
  if (!rebind) return { place: 'the order of keys that are ids', topic: 'message' };
  const { earlier, recorded, present } = rebind;
  return { place: `an id that was ${earlier} earlier in this take`, topic: 'message', recorded, present };
}

/** A prompt that says `30s` for `60s`, or lists its rules in another order, has more likely been edited. */
function noiseIn({ topic }: PlaceWords, sign: ReturnType<typeof signOfNoise>): Miss['noise'] {
  if (sign === 'drawn' || (sign && topic === 'result')) return 'likely';
  return sign || topic === 'result' ? 'possible' : undefined;
}

/** Equal for differences that have one cause. A changed tool, and noise, give other values in each test. */
function causeMark({ place, topic, tool }: PlaceWords, { change }: Difference, noise: Miss['noise']): string {
  if (topic === 'result' && tool) return `result of ${tool}`;
  return `${place.replace(/, turn \d+/, '')} ${noise === 'likely' ? noise : change}`;
}

const neighboursByIndex = new WeakMap<CassetteIndex, Neighbours<Entry>>();
function neighboursIn(index: CassetteIndex, entries: readonly Entry[]): Neighbours<Entry> {
  if (!neighboursByIndex.get(index)?.areOf(entries)) neighboursByIndex.set(index, new Neighbours(entries));
  return neighboursByIndex.get(index) as Neighbours<Entry>;
}

/** Says why a request has no recording, without changing the take. `only` limits the candidates. */
export function diagnose(take: Take, asked: Side, only?: Entry[]): Miss {
  const { index, cursors, run } = take;
  const folder = shown(path.join(run.store.dir, index.source));
  const target = targetOf(asked.print.request);
  const damage = index.allDamage().map(({ message }) => message);
  const base = { cassette: take.cassette, target, folder, changes: [], changeCount: 0, damage };
  const located = ({ file, key, print }: Entry): NonNullable<Miss['nearest']> => ({
    file: path.join(folder, file),
    key,
    turn: turnOf(print),
  });

  const usedUp = (first: Entry, repeats: number): Miss => ({
    ...base,
    reason: 'used-up',
    // One new retry repeats another request in each test.
    signature: `used-up ${kindOf(asked.print)}`,
    nearest: { ...located(first), repeats },
  });

  const repeats = only ? cursors.among(only, asked) : cursors.all(asked);
  if (repeats[0]) return usedUp(repeats[0].entry, repeats.length);
  const entries = index.entries();
  const entry = neighboursIn(index, only ?? entries).nearest(asked.print, (each) => cursors.usesOf(each) > 0);
  if (!entry) {
    const reason = entries.length || damage.length ? 'unknown' : 'no-cassette';
    return { ...base, reason, signature: reason === 'unknown' ? `unknown ${target}` : reason };
  }

  const comparison = new Comparison(entry, asked, take.bindings);
  const differences = new Differ(comparison, index.fingerprinter.rules).differences();
  if (!differences.length && comparison.rebinds.length && cursors.usesOf(entry)) {
    // The recording matches but for an id that it has already bound, so this is one repeat too many.
    return usedUp(entry, (only ?? index.alike(asked.print)).filter((each) => matches(each, asked)).length);
  }
  const places = differences.map(({ patch }) => placeWords(patch, entry.print));
  const all = places.flatMap((place, each): PlaceChange[] =>
    (differences[each] as Difference).excerpts.map((excerpt) => ({ ...place, ...excerpt })),
  );
  if (!all.length) all.push(unplacedChange(comparison));
  const changes = withMoves(all.slice(0, KEPT_CHANGES));
  const last = entry.print.dialect.fields.messages.map((field) => listAt(entry.print.body, field).length);
  const isAppended = ({ patch: { op, path } }: Difference, each: number): boolean =>
    op === 'insert' && path.length === 3 && places[each]?.topic !== 'setting' && last.includes(path[2] as number);
  if (messageCount(asked.print) > messageCount(entry.print) && differences.every(isAppended))
    return { ...base, reason: 'further', signature: 'further', nearest: located(entry) };

  const isConversationChanged = all.some(({ topic }) => topic !== 'setup' && topic !== 'setting');
  const shared = isConversationChanged && !only ? sharedTurn(take, asked, entry) : [];
  const crossed = crossing(take, asked, shared) ?? (only ? undefined : swappedAnswers(take, asked, entry));
  if (crossed) {
    const { entry: own, detail } = crossed;
    return {
      ...base,
      reason: 'crossed',
      detail,
      signature: `crossed ${(shared[0] ?? own).key}`,
      nearest: located(own),
    };
  }

  const rivals = shared.map(({ key }) => key);
  const repair = provenRepair(differences, entry, asked, take);
  const noises = differences.map((difference, each) =>
    noiseIn(places[each] as PlaceWords, each < SEARCHED_FOR_NOISE ? signOfNoise(difference, comparison) : undefined),
  );
  const marks = places.map((words, each) => causeMark(words, differences[each] as Difference, noises[each]));
  return {
    ...base,
    reason: 'changed',
    signature: digest([...new Set(marks)].join()),
    nearest: located(entry),
    changes,
    changeCount: changes.length + Math.max(0, all.length - KEPT_CHANGES),
    isSetupOnly: all.every(({ topic }) => topic === 'setup'),
    noise: noises.includes('likely') ? 'likely' : noises.find(Boolean),
    repair,
    isRefuted: mayBelongToAnother.bind(undefined, cursors.uses, take.repeats.isOnePass ? entry.key : undefined, rivals),
  };
}

/** The miss of a channel's message that comes at the wrong moment. `detail` says how. */
export const ofState = (miss: Miss, detail: string): Miss => ({
  ...miss,
  reason: 'state',
  detail,
  signature: `state ${miss.target} ${detail}`,
});

/** As `diagnose`, for a request that may name a conversation which the provider keeps. */
export function diagnoseInConversation(take: Take, asked: Side): Miss {
  const miss = diagnose(take, asked);
  const detail = take.conversations.explain(asked) ?? take.streams.explain(asked);
  return detail ? ofState(miss, detail) : miss;
}

/** Why a request goes live although its recording matches. */
export const ofOutdated = (take: Take, asked: Side): Miss =>
  ofState(diagnose(take, asked, []), 'its recording was out of date');
