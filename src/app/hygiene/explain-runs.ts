import { shown } from '../../core/files.js';
import { grouped } from '../../core/grouped.js';
import { oneLine, plural } from '../../core/text.js';
import { WeakCache } from '../../core/weak-cache.js';
import { situation } from '../../diagnose/miss-text.js';
import type { Cause } from '../../take/tally.js';
import { type Finding, type FindingKind, finding } from './finding.js';
import { emptyPass, type TestPass } from './passes.js';
import type { Arrangement } from './probes.js';

export interface RepeatedRun {
  number: number;
  /** What took effect: `as given` if no runner could be rearranged. */
  arrangement: Arrangement;
  code: number;
  passes: Map<string, TestPass>;
  /** Addresses that the command tried to reach around the proxy. */
  blocked: string[];
  /** The files that it changed, with their text. */
  left: Map<string, string>;
}

type PassInRun = TestPass & { run: RepeatedRun };

/** One test across all runs. In the `usual` runs it behaved as in its first passing run; `deviant` are the rest. */
interface TestHistory {
  all: PassInRun[];
  usual: PassInRun[];
  deviant: PassInRun[];
}

interface Explanation {
  kind: FindingKind;
  evidence: string[];
  remedy: string;
  /** Tests with the same group are reported as one finding. */
  group?: string;
}

const runsOf = (list: { run: RepeatedRun }[]): string =>
  `run${list.length > 1 ? 's' : ''} ${list.map(({ run }) => run.number).join(', ')}`;

function causeLine(cause: Cause): string {
  const { place, recorded = 'nothing', present = 'nothing' } = cause.changes[0] ?? {};
  return oneLine(`missed ${cause.target}: ${situation(cause) ?? `${place}: recorded ${recorded}, now ${present}`}`);
}

function outcomeText({ causes, errors, failed, used }: TestPass): string {
  if (causes[0]) return causeLine(causes[0]);
  return errors[0] ?? `${failed ? 'failed' : 'passed'} with ${plural(used.size, 'recording')} used`;
}

const outcomeKey = (pass: TestPass): string =>
  JSON.stringify([pass.failed, [...pass.used].sort(), pass.causes.map((cause) => cause.changes), outcomeText(pass)]);

/** What the test did in each run, as in `runs 1, 3: passed with 2 recordings used`. */
function outcomeLines({ all }: TestHistory): string[] {
  return [...grouped(all, outcomeKey).values()].map((list) => `${runsOf(list)}: ${outcomeText(list[0] as PassInRun)}`);
}

const inAll = (list: PassInRun[], side: 'before' | 'during'): string[] =>
  [...(list[0]?.[side] ?? [])].filter((name) => list.every((seen) => seen[side].has(name)));
const firstThree = (names: string[]): string =>
  names.slice(0, 3).join('; ') + (names.length > 3 ? `; and ${names.length - 3} more` : '');
const arranged = (list: PassInRun[], how: Arrangement): PassInRun[] =>
  list.filter(({ run }) => run.arrangement === how);

function byNoise({ deviant }: TestHistory): Explanation | undefined {
  if (!deviant.some(({ causes }) => causes.some(({ noise }) => noise === 'likely'))) return undefined;
  const remedy = 'This looks like noise. Run: reprise learn -- COMMAND';
  return { kind: 'unstable-request', evidence: [], remedy, group: 'noise' };
}

const wordsIn = (text = ''): string[] => text.match(/[\p{L}\p{N}]+/gu) ?? [];

const wordsLeft = new WeakCache<RepeatedRun, [file: string, words: Set<string>][]>();

/** One file, such as a database, may spoil every test, and is read only once. */
const wordsLeftBy = (run: RepeatedRun): [file: string, words: Set<string>][] =>
  wordsLeft.get(run, ({ left }) => [...left].flatMap(([file, text]) => (text ? [[file, new Set(wordsIn(text))]] : [])));

/**
 * The files changed by the previous run that contain every word which the missed request has and its recording lacks.
 */
function quotedFiles({ causes }: PassInRun, earlier: RepeatedRun): string[] {
  const { recorded, present } = causes[0]?.changes[0] ?? {};
  const known = new Set(wordsIn(recorded));
  const fresh = wordsIn(present).filter((word) => !known.has(word));
  if (!fresh.length) return [];
  return wordsLeftBy(earlier).flatMap(([file, words]) => (fresh.every((word) => words.has(word)) ? [file] : []));
}

function byLeftoverState({ all }: TestHistory): Explanation | undefined {
  const [first, ...later] = all as [PassInRun, ...PassInRun[]];
  // Only a second run that was arranged like the first shows what the first left behind.
  if (later[0]?.run.arrangement !== 'as given' || later.some((seen) => outcomeKey(seen) === outcomeKey(first)))
    return undefined;
  const quoted = later.map((seen, index) => quotedFiles(seen, (all[index] as PassInRun).run));
  const always = quoted[0]?.filter((file) => quoted.every((files) => files.includes(file))) ?? [];
  // A cache that the first run fills saves the later ones a request, and all of them pass.
  const isFirstApart =
    later.every(({ failed }) => failed !== first.failed) ||
    (!first.failed && new Set(later.map(outcomeKey)).size === 1);
  const hasSupport = first.run.left.size > 0 || later.length > 1;
  if (!always.length && !(isFirstApart && hasSupport)) return undefined;
  const files = always.length ? always : [...first.run.left.keys()];
  return {
    kind: 'leftover-state',
    evidence: [
      files.length
        ? `run ${first.run.number} changed: ${firstThree(files.map(shown))}`
        : 'no file in the project changed: look at temp and home folders, databases and servers',
    ],
    remedy:
      'Keep what the test writes in a fresh temp folder, or reset it before the test. Then record from that state.',
  };
}

function byRace({ usual, deviant }: TestHistory): Explanation | undefined {
  const parallel = arranged(deviant, 'as given');
  if (!parallel.length || arranged(deviant, 'serial').length) return undefined;
  const concurrent = inAll(parallel, 'during').filter((name) => usual.some(({ during }) => !during.has(name)));
  const isAlone = parallel.every(({ isTest, during }) => isTest && !during.size);
  if (!concurrent.length && (isAlone || !arranged(usual, 'serial').length)) return undefined;
  const apart = usual.filter(
    ({ run, during }) => run.arrangement === 'serial' || concurrent.some((name) => !during.has(name)),
  );
  return {
    kind: 'race',
    evidence: [
      `in ${runsOf(parallel)} it ran at the same time as ${firstThree(concurrent) || 'other tests'}; in ${runsOf(apart)} it did not`,
    ],
    remedy:
      'Give each test its own files, ports and globals, and pass it its own base URL. Or run these tests serially.',
  };
}

/** Listing what ran before a test takes time in proportion to the suite, so it is done for this many tests at most. */
const MOST_TRACED = 200;

function byOrder({ all, usual, deviant }: TestHistory, isTraced: boolean): Explanation | undefined {
  const only = (these: PassInRun[], those: PassInRun[]): string[] =>
    isTraced ? inAll(these, 'before').filter((name) => those.every(({ before }) => !before.has(name))) : [];
  const [beforeDeviant, beforeUsual] = [only(deviant, usual), only(usual, deviant)];
  const fixed = all.filter(({ run }) => run.arrangement !== 'shuffled');
  const isShuffleOnly = fixed.length < all.length && new Set(fixed.map(outcomeKey)).size === 1;
  if (!beforeDeviant.length && !beforeUsual.length && !isShuffleOnly) return undefined;
  const evidence = [
    ...(beforeDeviant.length
      ? [`only in ${runsOf(deviant)} did it run after: ${firstThree(beforeDeviant.reverse())}`]
      : []),
    ...(beforeUsual.length ? [`only in ${runsOf(usual)} did it run after: ${firstThree(beforeUsual.reverse())}`] : []),
  ];
  return {
    kind: 'order-dependence',
    evidence: evidence.length ? evidence : [`${runsOf(arranged(all, 'shuffled'))} had the tests in another order`],
    remedy:
      'Set up in each test what it needs. List a call that only the first test makes under "shared" in the config.',
  };
}

function byDefault({ all }: TestHistory): Explanation {
  const [first] = all as [PassInRun];
  const requests = new Set(all.map((seen) => outcomeKey({ ...seen, failed: false })));
  if (requests.size > 1 && (all.some(({ causes }) => causes.length) || all.every(({ failed }) => !failed))) {
    const remedy =
      'If it is noise, run: reprise learn -- COMMAND. Otherwise fix the seed, clock or data that it comes from, and record again.';
    return { kind: 'unstable-request', evidence: [], remedy };
  }
  const cause = first.causes[0];
  if (!cause) {
    const remedy = "No request missed, so see the command's own output. Make it pass under: reprise run --mode replay";
    return { kind: 'failing', evidence: [], remedy };
  }
  return {
    kind: 'live-call',
    evidence: ['it has no recording, so it goes live in auto and misses in CI'],
    remedy: `Record it and commit the cassette: reprise run --mode ${cause.obstacle ? 'record' : 'auto'} -- COMMAND`,
    group: cause.reason === 'no-cassette' ? cause.reason : causeLine(cause),
  };
}

function historyOf(all: PassInRun[]): TestHistory {
  const good = all.find(({ failed }) => !failed);
  const usual = good ? all.filter((seen) => outcomeKey(seen) === outcomeKey(good)) : [];
  return { all, usual, deviant: all.filter((seen) => !usual.includes(seen)) };
}

/** The tests that did not pass in the same way every time, and the command itself if no test explains its exit code. */
function unstableTests(runs: RepeatedRun[]): TestHistory[] {
  const known = new Map(runs.flatMap(({ passes }) => [...passes]));
  const cases = [...known.keys()].sort().map((name) => {
    const { isTest, cassette } = known.get(name) as TestPass;
    const none = isTest ? undefined : emptyPass(name, cassette);
    const all = runs.flatMap((run) => {
      const pass = run.passes.get(name) ?? none;
      return pass ? { ...pass, run } : [];
    });
    return historyOf(all);
  });
  const isExplained = (run: RepeatedRun): boolean =>
    run.blocked.length > 0 || cases.some(({ deviant }) => deviant.some((seen) => seen.run === run));
  if (runs.some((run) => run.code && !isExplained(run))) {
    const whole = (run: RepeatedRun): PassInRun => {
      const errors = [`exited with ${run.code}`];
      return { ...emptyPass('the command', ''), run, failed: run.code !== 0, errors };
    };
    cases.push(historyOf(runs.map(whole)));
  }
  return cases.filter(({ deviant }) => deviant.length);
}

function sharedCassettes(runs: RepeatedRun[]): Finding[] {
  const users = new Map<string, Set<string>>();
  for (const { name, cassette, isTest, hasDuplicateName } of runs.flatMap(({ passes }) => [...passes.values()])) {
    if (!isTest) continue;
    users.set(cassette, (users.get(cassette) ?? new Set<string>()).add(`used by ${name}`));
    if (hasDuplicateName) users.get(cassette)?.add(`and by another test named ${name}`);
  }
  const remedy = 'Give each test a title or cassette of its own, or recording one can replace what the other needs.';
  return [...users].flatMap(([cassette, lines]) =>
    lines.size > 1 ? [finding('shared-cassette', `cassette "${cassette}"`, [...lines].sort(), remedy)] : [],
  );
}

function bypasses(runs: RepeatedRun[]): Finding[] {
  const remedy = 'Let the client take its base URL from the environment or the fixture, and make it inside the test.';
  return [...new Set(runs.flatMap(({ blocked }) => blocked))].map((address) => {
    const tries = runs.filter(({ blocked }) => blocked.includes(address)).map((run) => ({ run }));
    return finding('live-call', address, [`${runsOf(tries)}: a call went around the proxy, and was blocked`], remedy);
  });
}

/** The first explanation that fits counts. */
export function explainRuns(runs: RepeatedRun[]): Finding[] {
  const groups = new Map<string, { explanation: Explanation; evidence: string[]; names: string[] }>();
  let traced = 0;
  for (const each of unstableTests(runs)) {
    const explanation =
      byNoise(each) ??
      byLeftoverState(each) ??
      byRace(each) ??
      (each.usual[0] && byOrder(each, traced++ < MOST_TRACED)) ??
      byDefault(each);
    const { name } = each.all[0] as PassInRun;
    const key = `${explanation.kind} ${explanation.group ?? name}`;
    if (!groups.has(key))
      groups.set(key, { explanation, evidence: [...explanation.evidence, ...outcomeLines(each)], names: [] });
    groups.get(key)?.names.push(name);
  }
  const explained = [...groups.values()].map(({ explanation, evidence, names: [name = '', ...others] }) => {
    const also = others.length ? [`likewise: ${firstThree(others)}`] : [];
    return finding(explanation.kind, name, [...also, ...evidence], explanation.remedy);
  });
  return [...sharedCassettes(runs), ...bypasses(runs), ...explained];
}
