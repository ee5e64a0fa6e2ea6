import type { Figures, RunList, RunRow, Trend } from '../../api.js';
import { useApi } from '../api.js';
import { compact, count, date, duration, plural } from '../format.js';
import { BarChart } from '../parts/bar-chart.js';
import { LongList } from '../parts/long-list.js';
import { Badge, Columns, Empty, Faults, Heading, Loaded, Panel } from '../parts/page.js';
import { Command } from '../parts/text.js';
import { link } from '../route.js';
import { hasRequests } from './run.js';

const REFRESH = { everyMs: 3000 };
const MOST_RESULTS = 30;

const CHARTS: { title: string; figure: keyof Figures; format: (value: number) => string; kind?: string }[] = [
  { title: 'Failed tests', figure: 'failed', format: compact, kind: 'failed' },
  { title: 'Misses', figure: 'missed', format: compact, kind: 'failed' },
  { title: 'Tokens', figure: 'tokens', format: compact },
  { title: 'Duration', figure: 'ms', format: duration },
];

function Trends({ points, flapping }: Trend) {
  const last = points.at(-1);
  return (
    <>
      {last && points.length > 1 && (
        <div class="trends">
          {CHARTS.map(({ title, figure, format, kind }) => (
            <Panel key={title} title={title} note={`last: ${format(last[figure])}`}>
              <BarChart
                format={format}
                bars={points.map((run) => ({
                  value: run[figure],
                  label: run.shortId,
                  href: link('run', { id: run.id }),
                  kind,
                }))}
              />
            </Panel>
          ))}
        </div>
      )}
      {flapping.length > 0 && (
        <Panel title="Flapping tests" note="oldest result first">
          <LongList items={flapping}>
            {({ test, command, results, flips, passedOnRetry }) => (
              <div key={`${test} ${command}`} class="row flapping">
                <span title={test}>
                  <b>{test}</b> <code class="muted">{command}</code>
                </span>
                <span class="results" role="img" aria-label={results.slice(-MOST_RESULTS).join(', ')}>
                  {results.slice(-MOST_RESULTS).map((verdict, at) => (
                    <i key={at} class={verdict} title={verdict} />
                  ))}
                </span>
                <span class="number muted">{passedOnRetry ? 'passed on a retry' : plural(flips, 'flip')}</span>
              </div>
            )}
          </LongList>
        </Panel>
      )}
    </>
  );
}

/** A command may fail although no test that Reprise knows of did. */
function Failed({ failed, exitCode, status }: RunRow) {
  if (!failed && exitCode && status === 'failed') return <span class="number bad">exit {exitCode}</span>;
  return <span class={failed ? 'number bad' : 'number muted'}>{count(failed)}</span>;
}

export function RunHistory() {
  const asked = useApi<RunList>('runs', {}, REFRESH);
  const trend = useApi<Trend>('trend', {}, REFRESH);
  return (
    <>
      <Heading title="Runs">{asked.data && plural(asked.data.runs.length, 'run')}</Heading>
      <Loaded from={asked}>
        {({ runs, faults }) => (
          <div class="stack">
            <Faults list={faults} />
            <Loaded from={trend}>{(data) => <Trends {...data} />}</Loaded>
            {runs.length ? (
              <div class="card list runs">
                <Columns
                  names={[
                    'Result',
                    'Run',
                    'Started',
                    'Command',
                    'Mode',
                    '#Tests',
                    '#Failed',
                    '#Misses',
                    '#Tokens',
                    '#Took',
                  ]}
                />
                <LongList items={runs}>
                  {(run) => (
                    <a key={run.id} class="row" href={link('run', { id: run.id })} data-item>
                      <span>
                        <Badge kind={run.status} />
                      </span>
                      <code class="muted">{run.shortId}</code>
                      <span>{date(run.startedAt)}</span>
                      <span title={run.command}>
                        {run.status !== 'running' && !hasRequests(run) && <Badge kind="aborted">no requests</Badge>}{' '}
                        <code>{run.command}</code> <span class="muted">{run.branch}</span>
                      </span>
                      <span class="muted">{run.mode}</span>
                      <span class="number">{count(run.tests)}</span>
                      <Failed {...run} />
                      <span class={run.missed ? 'number bad' : 'number muted'}>{count(run.missed)}</span>
                      <span class="number">{compact(run.tokens)}</span>
                      <span class="number">{duration(run.ms)}</span>
                    </a>
                  )}
                </LongList>
              </div>
            ) : (
              <Empty title="No runs yet">
                <p>Each run in this folder is kept. From the second on, you see trends and tests that flap.</p>
                <Command text="reprise run -- npm test" />
              </Empty>
            )}
          </div>
        )}
      </Loaded>
    </>
  );
}
