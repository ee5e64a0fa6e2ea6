// The thread in which the viewer reads cassettes, runs and the last misses. It writes nothing.
import { parentPort, workerData } from 'node:worker_threads';
import type { Config } from '../../../app/config/resolve.js';
import { openRun } from '../../../app/open-run.js';
import { openSharedStore } from '../../../app/redis.js';
import { RepriseError } from '../../../core/error.js';
import { cassetteEndpoints } from './cassettes.js';
import { missEndpoints } from './misses.js';
import { type Endpoints, failure, type ViewerReply } from './reply.js';
import { runEndpoints } from './runs.js';
import type { WorkerRequest } from './worker-client.js';

const config = workerData as Config;
const shared = config.store ? await openSharedStore(config.store) : undefined;
const run = openRun(config, { store: shared });
const redact = (text: string): string => run.redactor.text(text);

const cassettes = cassetteEndpoints(run, config.cwd);
const endpoints: Endpoints = {
  ...cassettes,
  ...runEndpoints(config.cwd, run),
  ...missEndpoints(config.cwd, run),
};

async function answerTo({ endpoint, query }: WorkerRequest): Promise<ViewerReply> {
  const answer = Object.hasOwn(endpoints, endpoint) ? endpoints[endpoint] : undefined;
  if (!answer) throw new RepriseError('not_found', 'The viewer has no such endpoint.');
  if (Object.hasOwn(cassettes, endpoint) && !query.from) await run.store.sync(query.cassette);
  return answer(query);
}

parentPort?.on('message', async (request: WorkerRequest) => {
  const { body, ...rest } = await answerTo(request).catch((error) => failure(error, redact));
  const bytes = typeof body === 'string' ? new TextEncoder().encode(body) : body;
  parentPort?.postMessage({ id: request.id, answer: { ...rest, body: bytes } }, [bytes.buffer as ArrayBuffer]);
});
