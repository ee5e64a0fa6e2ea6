import type { RequestListener } from 'node:http';
import Fastify from 'fastify';
import { asRepriseError, RepriseError, statusOf } from '../core/error.js';
import type { Exchange, Mode } from '../core/exchange.js';
import { type Json, numberAt, tryParse } from '../core/json.js';
import { pathEntryOf } from '../core/take-marker.js';
import { schemaFault } from '../core/validate.js';
import type { Rule } from '../match/rules.js';
import type { Script } from '../script/script.js';
import { recordedAt } from '../take/recorded-at.js';
import type { TestFile } from '../take/renames/gone-tests.js';
import { noJournal, type Take, type TestName, type TestResult } from '../take/take.js';
import type { Report, Tally } from '../take/tally.js';
import { type Trajectory, trajectoryOf } from '../trajectory/trajectory.js';
import type { Capture, CaptureSettings } from './capture.js';

/** The body of `POST /_reprise/takes`. */
export interface TakeRequest {
  cassette: string;
  /** A cassette to use instead, if it has recordings and `cassette` has none. */
  fallback?: string;
  mode?: Mode;
  test?: TestName;
  script?: Script;
  /** Matching rules beside the config's. */
  rules?: Rule[];
  /** True sends every request to the shared cassette, where it can be replayed any number of times. */
  shared?: boolean;
}

export interface OpenedTake {
  id: string;
  cassette: string;
  url: string;
  mode: Mode;
  env: Record<string, string>;
  pathEntry: string;
  capture: CaptureSettings;
  /** True if its test has no cassette. `POST /_reprise/test-files` then lets it find one of an earlier name. */
  isNew: boolean;
}

/** `summary` is the report in words. */
export type TakeReport = Report & { summary: string };

export interface Controls {
  open(request: TakeRequest): Promise<Take>;
  noteTestFile(file: TestFile): void;
  fetch(id: string): Promise<Take>;
  /** These two cover all replicas. */
  tally(take: Take): Promise<Tally>;
  journal(take: Take): Promise<Exchange[] | undefined>;
  close(take: Take): Promise<Report>;
  variables(base: string, take: Take): Record<string, string>;
  /** `body` has passed the schema `judging`. Gives the verdict. */
  judge(take: Take, body: unknown, trajectory: Trajectory): Promise<object>;
  report(): Report;
  summary(report: Report): string;
  /** The part of a bare test runner's summary that no worker has printed yet. */
  unprintedSummary(isLast: boolean): string;
  capture(): Promise<Capture>;
}

/** The rollout of `--canary`. */
export interface CanaryControls {
  report(): object;
  setRate(rate: number): void;
}

type ById = {
  Params: { id: string };
  Querystring: { result?: string; automatic?: string; called?: string | string[]; ignore?: string | string[] };
};
const RESULTS: TestResult[] = ['passed', 'failed', 'skipped'];
const unused = (): never => {
  throw new Error('schemas are compiled at build time');
};

function checkBody(body: unknown, schema: 'take' | 'judging' | 'tests', purpose: string): void {
  const fault = body === undefined ? 'the body is not JSON' : schemaFault(schema, body);
  if (fault) throw new RepriseError('bad_request', `In the request to ${purpose}, ${fault}.`);
}

/** The control API. It is loaded on first use, and shares the proxy's socket. */
export async function controlApi(controls: Controls, canary?: CanaryControls): Promise<RequestListener> {
  const app = Fastify({
    schemaController: { compilersFactory: { buildValidator: () => unused, buildSerializer: () => unused } },
  });
  // Fastify's own parser refuses `curl -d`, and a DELETE whose client always says that it sends JSON.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'string' }, (_, text, done) => done(null, tryParse(text as string)));
  app.setErrorHandler((error: Error & { statusCode?: number }, _, reply) => {
    // Fastify's own errors have a status.
    const { code, message } = error.statusCode ? new RepriseError('bad_request', error.message) : asRepriseError(error);
    reply.status(statusOf(code)).send({ error: { code, message } });
  });
  app.setNotFoundHandler(({ method }) => {
    throw new RepriseError(
      'not_found',
      `The control API has no such ${method} endpoint. Open a take with POST /_reprise/takes.`,
    );
  });

  const captureOf = async (take: Take, host?: string): Promise<CaptureSettings> =>
    (await controls.capture()).settingsOf(`http://${host}`, take);
  app.post('/_reprise/takes', async ({ body, headers }, reply) => {
    checkBody(body, 'take', 'open a take');
    const take = await controls.open(body as TakeRequest);
    const { id, cassette, options } = take;
    const url = `http://${headers.host}/t/${id}`;
    const env = { REPRISE_URL: url, ...controls.variables(url, take) };
    const capture = await captureOf(take, headers.host);
    return reply.status(201).send({
      id,
      cassette,
      url,
      mode: options.mode,
      env,
      pathEntry: pathEntryOf(url),
      capture,
      isNew: !!take.former,
    } satisfies OpenedTake);
  });
  app.post('/_reprise/test-files', { bodyLimit: 2 ** 25 }, async ({ body }) => {
    checkBody(body, 'tests', 'describe a test file');
    controls.noteTestFile(body as TestFile);
    return {};
  });
  app.get<ById>('/_reprise/takes/:id/capture', async ({ params, headers }) =>
    captureOf(await controls.fetch(params.id), headers.host),
  );
  app.post<ById>('/_reprise/takes/:id/clock', async ({ params }) => ({
    recordedAt: new Date(recordedAt(await controls.fetch(params.id))).toISOString(),
  }));
  const inWords = (report: Report): TakeReport => ({ ...report, summary: controls.summary(report) });
  app.get<ById>('/_reprise/takes/:id', async ({ params }) =>
    inWords((await controls.tally(await controls.fetch(params.id))).report()),
  );
  const trajectory = async (take: Take, ignored: string[] = []): Promise<Trajectory> => {
    await Promise.all([...take.ongoing].map((each) => each.catchUp?.()));
    const journal = await controls.journal(take);
    if (!journal) throw noJournal();
    return trajectoryOf(
      journal,
      take.redactor,
      {
        folders: take.run.folders,
        rules: take.index.fingerprinter.rules,
      },
      ignored,
    );
  };
  app.get<ById>('/_reprise/takes/:id/trajectory', async ({ params, query }) =>
    trajectory(await controls.fetch(params.id), [query.ignore ?? []].flat()),
  );
  app.post<ById>('/_reprise/takes/:id/judge', { bodyLimit: 2 ** 25 }, async ({ params, body }) => {
    checkBody(body, 'judging', 'judge');
    const take = await controls.fetch(params.id);
    return controls.judge(take, body, await trajectory(take));
  });
  app.delete<ById>('/_reprise/takes/:id', async ({ params, query }) => {
    const take = await controls.fetch(params.id);
    const result = RESULTS.find((each) => each === query.result);
    if (query.result !== undefined && !result)
      throw new RepriseError('bad_request', `A test's result is one of ${RESULTS.join(', ')}.`);
    take.result ??= result;
    take.isAutomatic = query.automatic === 'true';
    (await controls.capture()).noteOtherHosts(take, [query.called ?? []].flat());
    return inWords(await controls.close(take));
  });
  app.get('/_reprise/report', async () => inWords(controls.report()));
  app.post<{ Querystring: { last?: string } }>('/_reprise/summary', async ({ query }) => ({
    summary: controls.unprintedSummary(query.last === 'true'),
  }));
  const rollout = (): CanaryControls => {
    if (!canary) throw new RepriseError('not_found', 'This proxy was started without --canary.');
    return canary;
  };
  app.get('/_reprise/canary', async () => rollout().report());
  app.patch('/_reprise/canary', async ({ body }) => {
    const rate = numberAt(body as Json, 'rate');
    if (rate === undefined || rate < 0 || rate > 1)
      throw new RepriseError('bad_request', 'The body must be JSON with a rate from 0 to 1, as in {"rate":0.25}.');
    rollout().setRate(rate);
    return rollout().report();
  });

  await app.ready();
  return app.routing;
}
