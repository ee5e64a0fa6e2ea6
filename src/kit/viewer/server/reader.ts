import { Worker } from 'node:worker_threads';
import type { Answer, Query } from './answer.js';

export interface Question {
  id: number;
  endpoint: string;
  query: Query;
}

const IDLE_MS = 120_000;

/** Asks the thread that reads the files, so that no amount of them holds up proxied traffic. */
export class Reader {
  readonly #waiting = new Map<number, { resolve(answer: Answer): void; reject(error: unknown): void }>();
  #worker?: Worker;
  #idle?: NodeJS.Timeout;
  #asked = 0;

  constructor(
    private readonly script: string,
    private readonly workerData: unknown,
  ) {}

  /** Starts the thread if it is not running. It ends when idle, and so gives back its memory. */
  wake(): Worker {
    clearTimeout(this.#idle);
    this.#idle = setTimeout(() => this.close(), IDLE_MS).unref();
    if (this.#worker) return this.#worker;
    const worker = new Worker(this.script, { workerData: this.workerData, execArgv: [] });
    worker.on('message', ({ id, answer }: { id: number; answer: Answer }) => {
      this.#waiting.get(id)?.resolve(answer);
      this.#waiting.delete(id);
    });
    worker.on('error', (error) => this.#worker === worker && this.close(error));
    worker.unref();
    this.#worker = worker;
    return worker;
  }

  ask(endpoint: string, query: Query): Promise<Answer> {
    return new Promise((resolve, reject) => {
      const id = ++this.#asked;
      this.wake().postMessage({ id, endpoint, query } satisfies Question);
      this.#waiting.set(id, { resolve, reject });
    });
  }

  close(why: unknown = new Error('The viewer stopped reading.')): void {
    clearTimeout(this.#idle);
    void this.#worker?.terminate();
    this.#worker = undefined;
    for (const { reject } of this.#waiting.values()) reject(why);
    this.#waiting.clear();
  }
}
