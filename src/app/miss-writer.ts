import { messageOf } from '../core/error.js';
import type { Log } from '../core/log.js';
import type { Run } from '../take/run.js';
import { writeLastMisses } from './last-misses.js';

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
    try {
      writeLastMisses(this.cwd, {
        dir: run.store.dir,
        causes: run.report().causes,
        replayed: run.replayed(),
        recordAgain: this.recordAgain(),
      });
    } catch (error) {
      this.log?.warn({}, `The misses cannot be kept for reprise accept: ${messageOf(error)}`);
    }
  }
}
