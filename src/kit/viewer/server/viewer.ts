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
import { failure, json, type Query, type ViewerReply } from './reply.js';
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
    const answer = await this.#answer(request, response).catch((error) =>
      failure(error, (text) => this.proxy?.redact(text) ?? text),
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
    this.#worker.wake();
    this.#traffic?.wake();
    if (type) {
      const body = await readFile(path.join(path.dirname(WORKER), 'viewer', name));
      return { status: 200, type: `${type}; charset=utf-8`, body };
    }
    return this.#api(name.slice('api/'.length), Object.fromEntries(new URLSearchParams(search)), response);
  }

  async #api(endpoint: string, query: Query, response: ServerResponse): Promise<ViewerReply | undefined> {
    if (endpoint === 'info') return json(this.#info());
    const misses = endpoint === 'misses' && this.#misses();
    if (misses) return json(misses);
    if (!['events', 'traffic', 'exchange'].includes(endpoint) && !(endpoint === 'image' && query.number))
      return this.#worker.ask(endpoint, query);
    if (!this.#traffic) throw new RepriseError('not_found', `Live traffic is at ${HOME} on a running proxy.`);
    if (endpoint === 'events') this.#traffic.stream(response);
    return this.#traffic.endpoints[endpoint]?.(query);
  }

  #info(): Info {
    const { config, proxy } = this;
    const dir = config.store?.replace(/\/\/.*@/, '//').replace(/\?.*/s, '') ?? shown(config.dir);
    return { version: manifest.version, isLive: !!proxy, mode: proxy && config.mode, dir };
  }

  /** Until a proxy has had a request, the last run's misses are the ones that `reprise accept` knows. */
  #misses(): Misses | undefined {
    const { proxy } = this;
    const report = proxy?.run.report();
    if (!proxy || !report || !hasTraffic(report)) return undefined;
    const [command, { redactor }] = [proxy.recordAgain(), proxy.run];
    // Requests were redacted with their take's own credentials when they came. A cassette's name was not.
    const causes = report.causes.map((cause) =>
      missCauseOf({ ...cause, cassette: proxy.redact(cause.cassette) }, command, (text) => redactor.text(text)),
    );
    return { source: 'proxy', causes };
  }
}
