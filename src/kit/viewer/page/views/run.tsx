import type { RunDetail, RunRow, RunTest } from '../../api.js';
import { useApi } from '../api.js';
import { compact, date, duration, plural } from '../format.js';
import { LongList } from '../parts/long-list.js';
import { Badge, Columns, Faults, Heading, Loaded, Panel } from '../parts/page.js';
import { SideBySide } from '../parts/side-by-side.js';
import { Fold, Text } from '../parts/text.js';
import { link, type PageRoute } from '../route.js';

const REFRESH = { everyMs: 2000, isFinal: ({ status }: RunDetail) => status !== 'running' };

export const hasRequests = ({ counts }: RunRow): boolean => Object.values(counts).some(Boolean);

/** What the result and the tests alone would not tell. */
function noticeOf(run: RunDetail): string | undefined {
  if (run.status === 'running') return 'This run is going on. Its figures may be up to ten seconds old.';
  if (!hasRequests(run))
    return 'No request reached Reprise, so nothing was recorded or replayed. If the command called a model, it went around the proxy.';
  if (run.exitCode && !run.failed && run.status === 'failed')
    return `The command exited with ${run.exitCode}. Reprise does not know which test failed: see the command's own output.`;
  return undefined;
}

const Outcomes = ({ counts }: Pick<RunDetail, 'counts'>) => (
  <span>
    {Object.entries(counts)
      .filter(([, times]) => times)
      .map(([outcome, times]) => (
        <Badge key={outcome} kind={outcome}>
          {times} {outcome}
        </Badge>
      ))}
  </span>
);

const Result = ({
  run,
  name,
  cassette,
  verdict,
  tries,
  counts,
  tokens,
  ms,
  causes,
  errors,
}: RunTest & { run: string }) => (
  <a class="row" href={cassette && link('conversation', { cassette })} tabIndex={0} data-item>
    <span>
      <Badge kind={verdict} />
    </span>
    <span title={[name, ...errors].join('\n')}>
      <b>{name}</b>{' '}
      <span class="muted">
        {[tries > 1 && `${tries} tries`, ...causes.map((cause) => `cause ${run}-${cause}`)].filter(Boolean).join(', ')}
      </span>
    </span>
    <Outcomes counts={counts} />
    <span class="number">{compact(tokens)}</span>
    <span class="number">{duration(ms)}</span>
  </a>
);

export const RunPage = ({ params }: PageRoute) => (
  <Loaded from={useApi<RunDetail>('run', { id: params.id ?? 'latest' }, REFRESH)}>
    {(run) => (
      <>
        <Heading title={run.command || `Run ${run.shortId}`} above={<a href={link('runs')}>Runs</a>}>
          <Badge kind={run.status} />
          {[
            `run ${run.shortId}`,
            date(run.startedAt),
            `${run.mode} mode`,
            run.branch,
            run.commit?.slice(0, 7),
            duration(run.ms),
          ].map((fact) => fact && <span key={fact}>{fact}</span>)}
          {Boolean(run.exitCode) && <span>exit code {run.exitCode}</span>}
          <Outcomes counts={run.counts} />
        </Heading>
        <div class="stack">
          <Faults list={[...run.errors, ...run.unrecorded.map((call) => `Not recorded: ${call}`)]} />
          {noticeOf(run) && <p class="notice">{noticeOf(run)}</p>}
          {run.gates.map(({ name, ok, summary, details }) => (
            <Panel key={name} title={name} note={<Badge kind={ok ? 'passed' : 'failed'} />}>
              <p class="text">{summary}</p>
              {details && <Text isCode lines={60} text={details} />}
            </Panel>
          ))}
          {run.results.length > 0 && (
            <div class="card list tests">
              <Columns names={['Result', 'Test', 'Calls', '#Tokens', '#Took']} />
              <LongList items={run.results}>
                {(test) => <Result key={test.name} run={run.shortId} {...test} />}
              </LongList>
            </div>
          )}
          <LongList items={run.causes} size={5} height={240}>
            {({ id, count, cassette, changes, text }) => (
              <div key={id} class="cause">
                <Panel title={`Cause ${id}, in ${cassette}`} note={plural(count, 'miss', 'misses')}>
                  <SideBySide changes={changes} />
                  <Fold label="Diagnosis and remedy">{() => <Text isCode lines={60} text={text} />}</Fold>
                </Panel>
              </div>
            )}
          </LongList>
        </div>
      </>
    )}
  </Loaded>
);
