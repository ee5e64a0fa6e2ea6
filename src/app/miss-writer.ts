import { messageOf } from '../core/error.js';
import type { Log } from '../core/log.js';
import type { Studio } from '../take/studio.js';
import { writeLastMisses } from './last-misses.js';

const DELAY_MS = 200;

/** Writes a proxy's misses down soon after they happen, so that `reprise accept` works while it runs. */
export class MissWriter {
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly cwd: string,
    private readonly studio: Studio,
    private readonly recordAgain: () => string,
    private readonly log?: Log,
  ) {
    studio.onMiss = () => {
      this.#timer ??= setTimeout(() => this.write(), DELAY_MS).unref();
    };
  }

  write(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const { studio } = this;
    try {
      writeLastMisses(this.cwd, {
        dir: studio.store.dir,
        causes: studio.report().causes,
        replayed: studio.replayed(),
        recordAgain: this.recordAgain(),
      });
    } catch (error) {
      this.log?.warn({}, `The misses cannot be kept for reprise accept: ${messageOf(error)}`);
    }
  }
}
