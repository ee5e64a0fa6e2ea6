import { addTo } from '../core/grouped.js';
import { isNamedAfter } from '../store/cassette/name.js';
import { CassetteUse, folderOf } from './cassette-use.js';
import { nameOf, type RunRecord, type TakeRecord, testsOf, verdictOf } from './run-record.js';
import { suiteOf } from './suite.js';
import type { TestSources } from './test-sources.js';

/** `why`: no test needs the recording, as `runs` show. `doubt`: it may be unused, but that is not proven. */
export type UsageVerdict = { why: string; runs: RunRecord[] } | { doubt: string } | 'used';

const OTHER_MODELS = {
  doubt:
    'later runs used other models, so it may be for another part of a model matrix. A complete set of runs has one of each part',
};

const startOf = (run: RunRecord): number => Date.parse(run.startedAt);
export const endOf = (run: RunRecord): number => startOf(run) + run.ms;
export const filtersOf = (run: RunRecord): string[] => [...suiteOf(run.command).filters, ...(run.filters ?? [])];
export const commandOf = (run: RunRecord): string => `${suiteOf(run.command).name} ${run.selection}`;
export const seemsComplete = (run: RunRecord): boolean =>
  run.status === 'passed' && run.kind !== 'serve' && !filtersOf(run).length;

/** Decides from the run history whether each recording is still needed. */
export class Evidence {
  /** By cassette, the takes of each run that used it. */
  readonly #takes = new Map<string, Map<RunRecord, TakeRecord[]>>();
  readonly #suites = new Map<RunRecord, { name: string; filters: string }>();

  /** `runs` are sorted by end time, latest first. `complete` are those that the user says ran every test. */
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
          if (!this.#takes.has(folder)) this.#takes.set(folder, new Map());
          addTo(this.#takes.get(folder) as Map<RunRecord, TakeRecord[]>, run, take);
        }
      }
    }
  }

  /**
   * Returns a function that judges each recording of a cassette by its key, `FOLDER/FILE#ID`. `models` has the same
   * keys.
   */
  judge(folder: string, models: ReadonlyMap<string, string>): (key: string) => UsageVerdict {
    const uses = [...(this.#takes.get(folder) ?? [])].map(
      ([run, takes]) => new CassetteUse(run, takes, folder, models),
    );
    const allModels = new Set(models.values());
    const owner = this.#ownerOf(folder, uses);
    const forAll = owner && this.#goneTest(owner, uses[0] as CassetteUse);
    const rule = (key: string): UsageVerdict =>
      forAll ?? (owner ? this.#byOwner(uses, key, allModels) : this.#byUsers(uses, key));
    if (!this.complete.length) return rule;
    const byCompleteRuns = this.#byCompleteRuns(folder, uses);
    return (key) => {
      const verdict = rule(key);
      return typeof verdict === 'object' && 'why' in verdict ? verdict : byCompleteRuns(key);
    };
  }

  /** Runs on another branch have other tests, and the code may have changed many times during one `serve`. */
  #mayJudge(run: RunRecord): boolean {
    return run.branch === this.branch && run.kind !== 'serve';
  }

  /** The only test that has used the cassette, provided that the cassette is named after it. */
  #ownerOf(folder: string, uses: CassetteUse[]): TakeRecord | undefined {
    const takes = uses.flatMap((use) => use.takes);
    const [first] = takes;
    if (!first?.test || takes.some((take) => take.folder !== folder || nameOf(take) !== nameOf(first)))
      return undefined;
    return isNamedAfter(first.cassette, first.test.title) ? first : undefined;
  }

  #goneTest(owner: TakeRecord, latest: CassetteUse): UsageVerdict | undefined {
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
  #byOwner(uses: CassetteUse[], key: string, allModels: ReadonlySet<string>): UsageVerdict {
    const judges = (some: CassetteUse[]): CassetteUse[] =>
      some.filter((use) => !use.used.has(key) && this.#mayJudge(use.run) && use.isReliable);
    const last = uses.findIndex(({ used }) => used.has(key));
    const user = uses[last];
    const later = judges(user ? uses.slice(0, last) : uses);
    if (!later.length)
      return user ? 'used' : { doubt: 'its test has not passed from the cassette in a run on this branch' };
    const peers = (some: CassetteUse[]): CassetteUse[] =>
      some.filter((use) => use.hasModels(user?.models ?? allModels));
    const [judge] = peers(later);
    if (!judge) return OTHER_MODELS;
    const first = uses.findLastIndex(({ used }) => used.has(key));
    if (user && peers(judges(uses.slice(last, first))).length)
      return { doubt: 'its test has passed without it before, and then needed it again' };
    return { why: 'its test passed without it', runs: [judge.run] };
  }

  /**
   * Any test may need a recording of a shared cassette, so each run that used it must be followed by one that did not.
   */
  #byUsers(uses: CassetteUse[], key: string): UsageVerdict {
    const runs = new Set<RunRecord>();
    for (const [place, user] of uses.entries()) {
      if (!user.used.has(key)) continue;
      const isLater = (use: CassetteUse, at: number): boolean =>
        at < place && !use.used.has(key) && this.#covers(use, user);
      if (!uses.some(isLater)) return 'used';
      const peers = uses.filter((use, at) => isLater(use, at) && use.hasModels(user.models));
      if (!peers.length) return OTHER_MODELS;
      const successor = peers.find((use) => use.replaces(user, key) && use.ranTestsOf(user, key));
      if (!successor) return { doubt: 'a later run used less, so its test may be deleted or only left out' };
      const skipper = this.sources.skipping.find((file) => (this.sources.changedAt(file) ?? 0) < endOf(successor.run));
      if (skipper && user.hasUnnamedTake)
        return { doubt: `its cassette is shared, and ${skipper} can leave tests out` };
      runs.add(successor.run);
    }
    if (!runs.size) return { doubt: 'no run kept here has used it, so it may be for a command that has not run here' };
    return { why: 'its command passed with another in its place', runs: [...runs] };
  }

  /** True if the later run passed, and by its command ran every test that the earlier one did. */
  #covers(later: CassetteUse, earlier: CassetteUse): boolean {
    const { run } = later;
    const [now, before] = [this.#suites.get(run), this.#suites.get(earlier.run)];
    const isWider = now?.name === before?.name && (!now?.filters || now.filters === before?.filters);
    return isWider && run.status === 'passed' && this.#mayJudge(run) && later.isReliable;
  }

  #byCompleteRuns(folder: string, uses: CassetteUse[]): (key: string) => UsageVerdict {
    const since = Math.min(...this.complete.map(startOf));
    const recent = uses.filter(({ run }) => endOf(run) >= since);
    const ifUnused = this.#unusedByCompleteRuns(
      folder,
      uses,
      recent.filter(({ run }) => this.complete.includes(run)),
    );
    return (key) => (recent.some(({ used }) => used.has(key)) ? 'used' : ifUnused);
  }

  /** `own` are the cassette's uses in the complete runs. */
  #unusedByCompleteRuns(folder: string, uses: CassetteUse[], own: CassetteUse[]): UsageVerdict {
    if (own.some(({ takes }) => takes.some((take) => verdictOf(take) === 'skipped')))
      return { doubt: 'its test was skipped' };
    if (!own.every(({ isReliable }) => isReliable))
      return { doubt: 'its test did not get all its answers from the cassette' };
    const files = new Set(uses.flatMap(({ takes }) => takes.map(({ test }) => test?.file)));
    const skipper = own.length
      ? undefined
      : (this.sources.skipping.find((file) => files.has(file)) ?? this.sources.skipperOf(folder));
    if (skipper) return { doubt: `its test did not run, and ${skipper} can leave tests out` };
    return { why: 'the complete run did not use it', runs: this.complete };
  }
}
