import { slug } from '../core/text.js';
import { nameOf, type RunRecord, type TakeRecord, testsOf, verdictOf } from './run-record.js';
import { suiteOf } from './suite.js';
import type { TestSources } from './test-sources.js';

/** What one run did with one cassette. */
interface Visit {
  run: RunRecord;
  takes: TakeRecord[];
  used: Set<string>;
}

/** That no test needs a recording, and the runs that show it; or why that is not known. */
export type Ruling = { why: string; runs: RunRecord[] } | { doubt: string } | 'used';

const startOf = (run: RunRecord): number => Date.parse(run.startedAt);
export const endOf = (run: RunRecord): number => startOf(run) + run.ms;
export const filtersOf = (run: RunRecord): string[] => [...suiteOf(run.command).filters, ...(run.filters ?? [])];
export const commandOf = (run: RunRecord): string => `${suiteOf(run.command).name} ${run.selection}`;
export const seemsComplete = (run: RunRecord): boolean =>
  run.status === 'passed' && run.kind !== 'serve' && !filtersOf(run).length;

const fileOf = (key: string): string => key.slice(0, key.lastIndexOf('#'));
const folderOf = (key: string): string => key.slice(0, key.lastIndexOf('/'));
const without = <T>(some: Iterable<T>, others: Set<T>): T[] => [...some].filter((each) => !others.has(each));

/** True if every test passed, and got all its answers from the cassette or put them there. */
function isSound({ takes, used }: Visit): boolean {
  const bypasses = ({ counts, unrecorded }: TakeRecord): boolean =>
    !!(counts.forwarded || counts.failed || counts.faked || counts.faulted || unrecorded.length);
  return (
    used.size > 0 &&
    [...testsOf({ takes }).values()].every(({ verdict, last }) => verdict === 'passed' && !bypasses(last))
  );
}

/** An edit swaps recordings for others. A filter that the command line does not show only loses some. */
function replaces(later: Visit, earlier: Visit, key: string): boolean {
  const [now, before] = [later, earlier].map(({ used }) => new Set([...used].map(fileOf))) as [
    Set<string>,
    Set<string>,
  ];
  if (now.has(fileOf(key))) return without(later.used, earlier.used).some((each) => fileOf(each) === fileOf(key));
  return now.size >= before.size;
}

/** True if each named test that used the recording has passed in the later run. */
function hasItsTests({ run }: Visit, earlier: Visit, key: string): boolean {
  const users = earlier.takes.filter(({ test, used }) => test && used.includes(key));
  return users.every((user) => run.takes.some((take) => nameOf(take) === nameOf(user) && take.result === 'passed'));
}

/** What the kept runs say about each recording. */
export class Evidence {
  readonly #visits = new Map<string, Visit[]>();
  readonly #suites = new Map<RunRecord, { name: string; filters: string }>();

  /** `runs` are in the order of their ends, latest first. `complete` are those that the user says ran every test. */
  constructor(
    private readonly runs: RunRecord[],
    private readonly complete: RunRecord[],
    private readonly sources: TestSources,
    private readonly branch?: string,
  ) {
    for (const run of runs) {
      this.#suites.set(run, { name: commandOf(run), filters: filtersOf(run).join(' ') });
      for (const take of run.takes) {
        for (const folder of new Set([take.folder, ...take.used.map(folderOf)])) {
          const visits = this.#visits.get(folder) ?? [];
          if (visits.at(-1)?.run !== run) visits.push({ run, takes: [], used: new Set() });
          const visit = visits.at(-1) as Visit;
          visit.takes.push(take);
          for (const key of take.used) if (folderOf(key) === folder) visit.used.add(key);
          this.#visits.set(folder, visits);
        }
      }
    }
  }

  /** Gives the ruling on each recording of a cassette, by its `FOLDER/FILE#ID`. */
  judge(folder: string): (key: string) => Ruling {
    const visits = this.#visits.get(folder) ?? [];
    const owner = this.#ownerOf(folder, visits);
    const forAll = owner && this.#goneTest(owner, visits[0] as Visit);
    const rule = (key: string): Ruling => forAll ?? (owner ? this.#byOwner(visits, key) : this.#byUsers(visits, key));
    if (!this.complete.length) return rule;
    return (key) => {
      const ruling = rule(key);
      return typeof ruling === 'object' && 'why' in ruling ? ruling : this.#byWord(folder, visits, key);
    };
  }

  /** Another branch has other tests, and the code may have changed many times in the life of a `serve`. */
  #mayJudge(run: RunRecord): boolean {
    return run.branch === this.branch && run.kind !== 'serve';
  }

  /** The one test that has used the cassette, if it is named after that. Any test may share one of another name. */
  #ownerOf(folder: string, visits: Visit[]): TakeRecord | undefined {
    const takes = visits.flatMap((visit) => visit.takes);
    const [first] = takes;
    if (!first?.test || takes.some((take) => take.folder !== folder || nameOf(take) !== nameOf(first)))
      return undefined;
    const [name, title] = [slug(first.cassette), slug(first.test.title)];
    return name !== title && name.includes(`-${title}`) ? first : undefined;
  }

  #goneTest(owner: TakeRecord, latest: Visit): Ruling | undefined {
    const { file, title } = owner.test as NonNullable<TakeRecord['test']>;
    if (!owner.hasFile) return undefined;
    const later = this.runs.filter((run) => run.id > latest.run.id && this.#mayJudge(run) && seemsComplete(run));
    if (later[0] && this.sources.isGone(file)) return { why: `${file} is gone`, runs: [later[0]] };
    const changedAt = this.sources.changedAt(file) ?? 0;
    if (changedAt < endOf(latest.run) || this.sources.mayHold(file, title)) return undefined;
    const countIn = (run: RunRecord): number =>
      testsOf({ takes: run.takes.filter(({ test }) => test?.file === file) }).size;
    const run = later.find((each) => startOf(each) > changedAt && countIn(each) >= countIn(latest.run));
    return run && { why: `its test is no longer in ${file}`, runs: [run] };
  }

  /** A test that passed shows what its own cassette needs, whichever other tests ran. */
  #byOwner(visits: Visit[], key: string): Ruling {
    for (const visit of visits) {
      if (visit.used.has(key)) return 'used';
      if (this.#mayJudge(visit.run) && isSound(visit)) return { why: 'its test passed without it', runs: [visit.run] };
    }
    return { doubt: 'its test has not passed from the cassette in a run on this branch' };
  }

  /** Any test may need a recording of a shared cassette, so each run that used it must have been overtaken. */
  #byUsers(visits: Visit[], key: string): Ruling {
    const runs = new Set<RunRecord>();
    for (const [place, user] of visits.entries()) {
      if (!user.used.has(key)) continue;
      const later = visits.slice(0, place).filter((visit) => !visit.used.has(key) && this.#covers(visit, user));
      const successor = later.find((visit) => replaces(visit, user, key) && hasItsTests(visit, user, key));
      if (!later.length) return 'used';
      if (!successor) return { doubt: 'a later run used less, so its test may be deleted or only left out' };
      const skipper = this.sources.skipping.find((file) => (this.sources.changedAt(file) ?? 0) < endOf(successor.run));
      if (skipper && user.takes.some(({ test }) => !test))
        return { doubt: `its cassette is shared, and ${skipper} can leave tests out` };
      runs.add(successor.run);
    }
    if (!runs.size) return { doubt: 'no run kept here has used it, so it may be for a command that has not run here' };
    return { why: 'its command passed with another in its place', runs: [...runs] };
  }

  /** True if the later run passed, and by its command ran every test that the earlier one did. */
  #covers(later: Visit, earlier: Visit): boolean {
    const { run } = later;
    const [now, before] = [this.#suites.get(run), this.#suites.get(earlier.run)];
    const isWider = now?.name === before?.name && (!now?.filters || now.filters === before?.filters);
    return isWider && run.status === 'passed' && this.#mayJudge(run) && isSound(later);
  }

  #byWord(folder: string, visits: Visit[], key: string): Ruling {
    const since = Math.min(...this.complete.map(startOf));
    const recent = visits.filter(({ run }) => endOf(run) >= since);
    if (recent.some(({ used }) => used.has(key))) return 'used';
    const own = recent.filter(({ run }) => this.complete.includes(run));
    if (own.some(({ takes }) => takes.some((take) => verdictOf(take) === 'skipped')))
      return { doubt: 'its test was skipped' };
    if (!own.every(isSound)) return { doubt: 'its test did not get all its answers from the cassette' };
    const files = visits.flatMap(({ takes }) => takes.flatMap(({ test }) => test?.file ?? []));
    const skipper = own.length
      ? undefined
      : (this.sources.skipping.find((file) => files.includes(file)) ?? this.sources.skipperOf(folder));
    if (skipper) return { doubt: `its test did not run, and ${skipper} can leave tests out` };
    return { why: 'the complete run did not use it', runs: this.complete };
  }
}
