// `node --import reprise-proxy/register server.js`: a web server's model calls go to the test whose request it serves.
import { AsyncResource } from 'node:async_hooks';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Server } from 'node:net';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../core/error.js';
import { isSameFile } from '../core/files.js';
import { printable } from '../core/text.js';
import { isLoopback } from '../upstream/endpoint.js';
import { ControlClient } from './client.js';
import { CLI } from './find-proxy.js';
import { noteEnclosingBase, OutsideCalls } from './outside-calls.js';
import { router, TestCaller } from './router.js';
import { TAKE_HEADER } from './take-header.js';
import { projectOf } from './test-names.js';

const TAKE_URL = /^http:\/\/([^/@]+):\d+\/t\/(\w+)$/;
const EVENTS = new Set<string | symbol>(['request', 'upgrade', 'checkContinue']);

/**
 * The server's keys go to the URL in the header, so that must be a proxy on this machine, or the one in REPRISE_URL.
 */
async function callerAt(url: string): Promise<TestCaller> {
  const [, host = '', id = ''] = TAKE_URL.exec(url) ?? [];
  const isNamed = process.env.REPRISE_URL?.startsWith(url.replace(/\/t\/\w+$/, ''));
  if (!id || !(isLoopback(host) || isNamed)) throw new Error('it is not the URL of a take on this machine');
  const capture = await new ControlClient(url, process.env.REPRISE_TOKEN).captureOf(id);
  return Object.assign(new TestCaller(), { take: { id, url, capture } });
}

const callers = new LRUCache<string, Promise<TestCaller>>({ max: 1000, memoMethod: callerAt });

function refuse(request: IncomingMessage, answer: object, error: unknown): void {
  const message = printable(`Reprise cannot use this request's ${TAKE_HEADER} header: ${messageOf(error)}`);
  if ('writeHead' in answer) (answer as ServerResponse).writeHead(400, { 'content-type': 'text/plain' }).end(message);
  else request.socket.destroy();
}

function hookServers(): void {
  const { emit } = Server.prototype;
  Server.prototype.emit = function (this: Server, event: string | symbol, ...args: unknown[]): boolean {
    const pass = (): boolean => Reflect.apply(emit, this, [event, ...args]);
    if (!EVENTS.has(event)) return pass();
    const [request, answer] = args as [IncomingMessage, object];
    const takeUrl = request?.headers?.[TAKE_HEADER];
    if (!takeUrl) return router.serve(undefined, pass);
    const serve = (): boolean => {
      // A body's events, and a socket's messages, would otherwise come in the context of their connection.
      const source = event === 'upgrade' ? request.socket : request;
      source.emit = AsyncResource.bind(source.emit.bind(source));
      return pass();
    };
    callers.memo(String(takeUrl)).then(
      // Outside the promise, so that what a handler throws stays an uncaught exception.
      (caller) => process.nextTick(() => router.serve(caller, serve)),
      (error) => refuse(request, answer, error),
    );
    return true;
  } as Server['emit'];
}

// NODE_OPTIONS reaches Reprise's own command too, whose calls must not lead back to itself.
if (!isSameFile(process.argv[1] ?? '', CLI)) {
  // A child that runs in another folder could not find this module by its name.
  if (process.env.NODE_OPTIONS)
    process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.replace(/(?<![\w/])reprise-proxy\/register\b/, import.meta.url);
  noteEnclosingBase(process.env);
  new OutsideCalls(projectOf(process.cwd()), process.pid, [process.env]);
  hookServers();
}
