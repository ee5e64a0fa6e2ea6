import { messageOf } from '../core/error.js';
import type { Log } from '../core/log.js';
import type { Run } from '../take/run.js';
import type { Cause } from '../take/tally.js';
import { readLastMisses, writeLastMisses } from './last-misses.js';

const DELAY_MS = 200;

/** Writes a proxy's misses down soon after they happen, so that `reprise accept` works while it runs. */
export class MissWriter {
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly cwd: string,
    private readonly run: Run,
    private readonly recordAgain: () => string,
    private readonly log?: Log,
  ) {
    run.onMiss = () => {
      this.#timer ??= setTimeout(() => this.write(), DELAY_MS).unref();
    };
  }

  write(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const { run } = this;
    const { causes } = run.report();
    const accepted = causes.length ? this.#accepted() : [];
    // A cause that has missed again since it was accepted is open again.
    const isAccepted = ({ id, count }: Cause): boolean => accepted.some((old) => old.id === id && old.count === count);
    try {
      writeLastMisses(this.cwd, {
        dir: run.store.dir,
        causes: causes.filter((cause) => !isAccepted(cause)),
        accepted: causes.filter(isAccepted),
        requests: run.missedRequests,
        replayed: run.replayed(),
        recordAgain: this.recordAgain(),
      });
    } catch (error) {
      this.log?.warn({}, `The misses cannot be kept for reprise accept: ${messageOf(error)}`);
    }
  }

  #accepted(): Cause[] {
    try {
      return readLastMisses(this.cwd)?.accepted ?? [];
    } catch {
      // A damaged file is about to be replaced.
      return [];
    }
  }
}
