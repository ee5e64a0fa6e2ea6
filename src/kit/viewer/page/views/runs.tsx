import type { Figures, RunList, Trend } from '../../api.js';
import { useApi } from '../api.js';
import { compact, count, date, duration, plural } from '../format.js';
import { BarChart } from '../parts/bar-chart.js';
import { LongList } from '../parts/long-list.js';
import { Badge, Columns, Empty, Faults, Heading, Loaded, Panel } from '../parts/page.js';
import { Command } from '../parts/text.js';
import { link } from '../route.js';

const REFRESH_MS = 10_000;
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
            {({ test, results, flips, passedOnRetry }) => (
              <div key={test} class="row flapping">
                <b title={test}>{test}</b>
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

export function RunHistory() {
  const asked = useApi<RunList>('runs', {}, REFRESH_MS);
  const trend = useApi<Trend>('trend', {}, REFRESH_MS);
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
                  names={['Result', 'Started', 'Command', 'Mode', '#Tests', '#Failed', '#Misses', '#Tokens', '#Took']}
                />
                <LongList items={runs}>
                  {(run) => (
                    <a key={run.id} class="row" href={link('run', { id: run.id })} data-item>
                      <span>
                        <Badge kind={run.status} />
                      </span>
                      <span>{date(run.startedAt)}</span>
                      <span title={run.command}>
                        <code>{run.command}</code> <span class="muted">{run.branch}</span>
                      </span>
                      <span class="muted">{run.mode}</span>
                      <span class="number">{count(run.tests)}</span>
                      <span class={run.failed ? 'number bad' : 'number muted'}>{count(run.failed)}</span>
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
