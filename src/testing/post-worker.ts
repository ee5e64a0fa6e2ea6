// The thread behind `postBlocking`.
import { parentPort } from 'node:worker_threads';
import { type BlockingPost, post } from './post.js';

parentPort?.on('message', async ({ port, done, ...given }: BlockingPost) => {
  port.postMessage(await post(given));
  Atomics.store(done, 0, 1);
  Atomics.notify(done, 0);
});
