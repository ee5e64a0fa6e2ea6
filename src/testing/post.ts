// One POST to the proxy, for callers that may be unable to await it.
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import path from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { type ErrorCode, messageOf, RepriseError } from '../core/error.js';
import { isObject, type JsonObject, textAt, tryParse } from '../core/json.js';
import { processWide } from '../core/process-wide.js';

export interface Post {
  url: string;
  body: string;
  token?: string;
}

/** A POST for the worker thread to make. It puts the reply into `port`, and then sets `done[0]`. */
export interface BlockingPost extends Post {
  port: MessagePort;
  done: Int32Array;
}

const LONGEST_BLOCK_MS = 30_000;

function unreachable(url: string, why: string): string {
  const message = `Cannot reach Reprise at ${new URL(url).origin}: ${why}.`;
  return JSON.stringify({ error: { code: 'upstream_failed', message } });
}

/** Gives the text of the reply, or of an error in the proxy's form. It does not use `fetch`, which tests replace. */
export async function post({ url, body, token }: Post): Promise<string> {
  try {
    const headers = token ? { 'x-reprise-token': token } : {};
    const [reply] = await once(request(url, { method: 'POST', headers, agent: false }).end(body), 'response');
    return await readText(reply as IncomingMessage);
  } catch (error) {
    return unreachable(url, messageOf(error));
  }
}

function startWorker(): Worker {
  const file = path.join(path.dirname(fileURLToPath(import.meta.url)), 'post-worker.js');
  // Without this process's flags and variables, which may preload a test runner's set-up.
  const worker = new Worker(file, { execArgv: [], env: {} });
  worker.unref();
  return worker;
}

/** As `post`. Node has no blocking HTTP, so another thread sends it. */
export function postBlocking(given: Post): string {
  const { port1, port2 } = new MessageChannel();
  const job: BlockingPost = { ...given, port: port2, done: new Int32Array(new SharedArrayBuffer(4)) };
  processWide('post-worker', startWorker).postMessage(job, [port2]);
  Atomics.wait(job.done, 0, 0, LONGEST_BLOCK_MS);
  const reply: string | undefined = receiveMessageOnPort(port1)?.message;
  port1.close();
  return reply ?? unreachable(given.url, 'a synchronous call got no answer, as it cannot from a proxy in this process');
}

/** Throws if the reply is an error, of the control API or of JSON-RPC. */
export function readReply(text: string): JsonObject {
  const reply = tryParse(text);
  if (!isObject(reply)) throw new RepriseError('internal', 'What answers at REPRISE_URL is not Reprise.');
  const message = textAt(reply, 'error', 'message');
  const code = textAt(reply, 'error', 'data', 'code') ?? textAt(reply, 'error', 'code') ?? 'internal';
  if (message) throw new RepriseError(code as ErrorCode, message);
  return reply;
}
