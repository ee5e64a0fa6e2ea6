import { grouped } from '../core/grouped.js';
import { WeakCache } from '../core/weak-cache.js';
import { nameOf, type RunRecord, type TakeRecord, testsOf } from './run-record.js';

const fileOf = (key: string): string => key.slice(0, key.lastIndexOf('#'));
export const folderOf = (key: string): string => key.slice(0, key.lastIndexOf('/'));

const bypasses = ({ counts, unrecorded }: TakeRecord): boolean =>
  !!(counts.forwarded || counts.failed || counts.faked || counts.faulted || unrecorded.length);

const passed = new WeakCache<RunRecord, Set<string>>();
const passedIn = (run: RunRecord): Set<string> =>
  passed.get(run, ({ takes }) => new Set(takes.filter(({ result }) => result === 'passed').map(nameOf)));

/** What one run did with one cassette. It is queried for each recording, so results are cached. */
export class CassetteUse {
  readonly used = new Set<string>();
  /** The models of the used recordings that still exist. */
  readonly models = new Set<string>();
  readonly hasUnnamedTake: boolean;
  #isReliable?: boolean;
  #byFile?: Map<string, string[]>;
  #fileCount?: number;
  readonly #swapped = new Map<CassetteUse, { file: string; isSwapped: boolean }>();
  readonly #ofAbsentTests = new Map<CassetteUse, Set<string>>();

  constructor(
    readonly run: RunRecord,
    readonly takes: TakeRecord[],
    folder: string,
    models: ReadonlyMap<string, string>,
  ) {
    this.hasUnnamedTake = takes.some(({ test }) => !test);
    for (const take of takes) for (const key of take.used) if (folderOf(key) === folder) this.used.add(key);
    for (const key of this.used) if (models.has(key)) this.models.add(models.get(key) as string);
  }

  /**
   * True if it used exactly these models. A run with others may be another job of a model matrix, and proves nothing.
   */
  hasModels(models: ReadonlySet<string>): boolean {
    return models.size === this.models.size && [...models].every((model) => this.models.has(model));
  }

  /** True if every test passed, and got all its answers from the cassette or put them there. */
  get isReliable(): boolean {
    this.#isReliable ??=
      this.used.size > 0 &&
      [...testsOf(this).values()].every(({ verdict, last }) => verdict === 'passed' && !bypasses(last));
    return this.#isReliable;
  }

  /**
   * True if this run used another recording where the earlier one used `key`, as after an edited prompt. A run that
   * only used fewer may have had a test filter that its command line does not show.
   */
  replaces(earlier: CassetteUse, key: string): boolean {
    this.#byFile ??= grouped(this.used, fileOf);
    earlier.#fileCount ??= new Set([...earlier.used].map(fileOf)).size;
    const file = fileOf(key);
    const own = this.#byFile.get(file);
    if (!own) return this.#byFile.size >= earlier.#fileCount;
    // Callers go through one file at a time, so only the last file's answer is kept.
    if (this.#swapped.get(earlier)?.file !== file)
      this.#swapped.set(earlier, { file, isSwapped: own.some((each) => !earlier.used.has(each)) });
    return !!this.#swapped.get(earlier)?.isSwapped;
  }

  /** True if each named test that used the recording in the earlier run has passed in this one. */
  ranTestsOf(earlier: CassetteUse, key: string): boolean {
    if (!this.#ofAbsentTests.has(earlier)) {
      const absent = earlier.takes.filter((take) => take.test && !passedIn(this.run).has(nameOf(take)));
      this.#ofAbsentTests.set(earlier, new Set(absent.flatMap(({ used }) => used)));
    }
    return !this.#ofAbsentTests.get(earlier)?.has(key);
  }
}
