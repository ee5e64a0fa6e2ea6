import { Worker } from 'node:worker_threads';
import type { Query, ViewerReply } from './reply.js';

export interface WorkerRequest {
  id: number;
  endpoint: string;
  query: Query;
}

const IDLE_MS = 120_000;

/** Sends requests to the thread in `worker.ts`. Files are read there so that they cannot hold up proxied traffic. */
export class WorkerClient {
  readonly #waiting = new Map<number, { resolve(answer: ViewerReply): void; reject(error: unknown): void }>();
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
    worker.on('message', ({ id, answer }: { id: number; answer: ViewerReply }) => {
      this.#waiting.get(id)?.resolve(answer);
      this.#waiting.delete(id);
    });
    worker.on('error', (error) => this.#worker === worker && this.close(error));
    worker.unref();
    this.#worker = worker;
    return worker;
  }

  ask(endpoint: string, query: Query): Promise<ViewerReply> {
    return new Promise((resolve, reject) => {
      const id = ++this.#asked;
      this.wake().postMessage({ id, endpoint, query } satisfies WorkerRequest);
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
