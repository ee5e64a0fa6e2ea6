import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createRequire } from 'node:module';
import path from 'node:path';
import manifest from '../../../../package.json' with { type: 'json' };
import type { Config } from '../../../app/config/resolve.js';
import { RepriseError } from '../../../core/error.js';
import { hasTraffic } from '../../../core/exchange.js';
import { shown } from '../../../core/files.js';
import type { Run } from '../../../take/run.js';
import type { Info, Misses } from '../api.js';
import { SAFETY_HEADERS, ViewerAuth } from './auth.js';
import { missCauseOf } from './misses.js';
import { failure, failurePage, json, type Query, type ViewerReply } from './reply.js';
import { Traffic } from './traffic.js';
import { WorkerClient } from './worker-client.js';

const WORKER = createRequire(import.meta.url).resolve('#viewer-worker');
const HOME = '/_reprise/';
const FILES = new Map([
  ['index.html', 'text/html'],
  ['app.js', 'text/javascript'],
  ['app.css', 'text/css'],
]);

/** What the viewer needs of a running proxy. */
export interface ViewedProxy {
  readonly run: Run;
  redact(text: string): string;
  /** The command to advise for recording what missed. */
  recordAgain(): string;
}

/** The page and what it reads. Without a proxy there are only files to show. */
export class Viewer {
  readonly #auth: ViewerAuth;
  readonly #worker: WorkerClient;
  readonly #traffic?: Traffic;

  constructor(
    private readonly config: Config,
    private readonly proxy?: ViewedProxy,
  ) {
    this.#auth = new ViewerAuth(config.host, config.token);
    this.#worker = new WorkerClient(WORKER, { ...config, env: { ...config.env }, script: undefined });
    this.#traffic = proxy && new Traffic(proxy.run);
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    for (const [name, value] of Object.entries(SAFETY_HEADERS)) response.setHeader(name, value);
    // A browser's address bar asks for HTML. The page's own requests do not.
    const fail = request.headers.accept?.includes('text/html') ? failurePage : failure;
    const answer = await this.#answer(request, response).catch((error) =>
      fail(error, (text) => this.proxy?.redact(text) ?? text),
    );
    if (answer) response.writeHead(answer.status, { 'content-type': answer.type }).end(answer.body);
  }

  close(): void {
    this.#worker.close();
    this.#traffic?.sleep();
  }

  /** Undefined if the reply is already on its way. */
  async #answer(
    { url = '', method, headers }: IncomingMessage,
    response: ServerResponse,
  ): Promise<ViewerReply | undefined> {
    const [, pathname = '', search = ''] = /^([^?]*)(\?.*)?$/s.exec(url) ?? [];
    const isPage = ['/', '/_reprise', HOME, `${HOME}index.html`].includes(pathname);
    // A token that is pasted in may hold a plus sign.
    const token = isPage ? new URLSearchParams(search.replaceAll('+', '%2B')).get('token') : null;
    const cookie = this.#auth.admit(headers, isPage, token ?? undefined);
    if (method !== 'GET' && method !== 'HEAD') {
      response.setHeader('allow', 'GET, HEAD');
      return json({ error: { code: 'bad_request', message: 'The viewer only reads.' } }, 405);
    }
    const isHome = pathname.startsWith(HOME);
    if (isPage && (!isHome || token !== null)) {
      if (cookie && isHome) response.setHeader('set-cookie', cookie);
      response.writeHead(303, { location: isHome ? './' : `.${HOME}${search}` }).end();
      return undefined;
    }
    const name = isHome ? pathname.slice(HOME.length) || 'index.html' : '';
    const type = FILES.get(name);
    if (!type && !name.startsWith('api/')) throw new RepriseError('not_found', `The viewer is at ${HOME}.`);
    this.#traffic?.wake();
    if (type) {
      this.#worker.wake();
      const body = await readFile(path.join(path.dirname(WORKER), 'viewer', name));
      return { status: 200, type: `${type}; charset=utf-8`, body };
    }
    return this.#api(name.slice('api/'.length), Object.fromEntries(new URLSearchParams(search)), response);
  }

  async #api(endpoint: string, query: Query, response: ServerResponse): Promise<ViewerReply | undefined> {
    if (endpoint === 'info') return json(this.#info());
    if (endpoint === 'misses') return this.#misses();
    if (endpoint === 'mended') throw new RepriseError('not_found', 'The viewer has no such endpoint.');
    if (!['events', 'traffic', 'exchange'].includes(endpoint) && !(endpoint === 'image' && query.run))
      return this.#worker.ask(endpoint, query);
    if (!this.#traffic) throw new RepriseError('not_found', `Live traffic is at ${HOME} on a running proxy.`);
    if (endpoint === 'events') this.#traffic.stream(response);
    return this.#traffic.endpoints[endpoint]?.(query);
  }

  #info(): Info {
    const { config, proxy } = this;
    const dir = config.store?.replace(/\/\/.*@/, '//').replace(/\?.*/s, '') ?? shown(config.dir);
    return { version: manifest.version, isLive: !!proxy, mode: proxy && config.mode, run: proxy?.run.runTag, dir };
  }

  /** Until a proxy has had a request, the last run's misses are the ones that `reprise accept` knows. */
  async #misses(): Promise<ViewerReply> {
    const { proxy } = this;
    const report = proxy?.run.report();
    if (!proxy || !report || !hasTraffic(report)) return this.#worker.ask('misses', {});
    const [command, { redactor, missedRequests }] = [proxy.recordAgain(), proxy.run];
    const reply = await this.#worker.ask('mended', { requests: JSON.stringify(missedRequests) });
    // The misses are worth showing even if the store cannot be read.
    const mended: string[] = reply.status === 200 ? JSON.parse(Buffer.from(reply.body).toString()) : [];
    const causes = report.causes.map((cause) => ({
      // Requests were redacted with their take's own credentials when they came. A cassette's name was not.
      ...missCauseOf({ ...cause, cassette: proxy.redact(cause.cassette) }, command, (text) => redactor.text(text)),
      isMended: mended.includes(cause.id),
      isNearestReplayed:
        cause.reason === 'changed' && missedRequests[cause.id]?.every((each) => each.isNearestReplayed?.()),
    }));
    return json({ source: 'proxy', causes, faults: [] } satisfies Misses);
  }
}
