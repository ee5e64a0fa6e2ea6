import type { RunDetail, RunTest } from '../../api.js';
import { useApi } from '../api.js';
import { compact, date, duration, plural } from '../format.js';
import { LongList } from '../parts/long-list.js';
import { Badge, Columns, Faults, Heading, Loaded, Panel } from '../parts/page.js';
import { SideBySide } from '../parts/side-by-side.js';
import { Fold, Text } from '../parts/text.js';
import { link, type PageRoute } from '../route.js';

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

const Result = ({ name, cassette, verdict, tries, counts, tokens, ms, causes, errors }: RunTest) => (
  <a class="row" href={link('conversation', { cassette })} data-item>
    <span>
      <Badge kind={verdict} />
    </span>
    <span title={[name, ...errors].join('\n')}>
      <b>{name}</b>{' '}
      <span class="muted">
        {[tries > 1 && `${tries} tries`, ...causes.map((cause) => `cause ${cause}`)].filter(Boolean).join(', ')}
      </span>
    </span>
    <Outcomes counts={counts} />
    <span class="number">{compact(tokens)}</span>
    <span class="number">{duration(ms)}</span>
  </a>
);

export const RunPage = ({ params }: PageRoute) => (
  <Loaded from={useApi<RunDetail>('run', { id: params.id ?? 'latest' })}>
    {(run) => (
      <>
        <Heading title={run.command || `Run ${run.shortId}`} above={<a href={link('runs')}>Runs</a>}>
          <Badge kind={run.status} />
          {[date(run.startedAt), `${run.mode} mode`, run.branch, run.commit?.slice(0, 7), duration(run.ms)].map(
            (fact) => fact && <span key={fact}>{fact}</span>,
          )}
          {Boolean(run.exitCode) && <span>exit code {run.exitCode}</span>}
          <Outcomes counts={run.counts} />
        </Heading>
        <div class="stack">
          <Faults list={[...run.errors, ...run.unrecorded.map((call) => `Not recorded: ${call}`)]} />
          <div class="card list tests">
            <Columns names={['Result', 'Test', 'Calls', '#Tokens', '#Took']} />
            <LongList items={run.results}>{(test) => <Result key={test.name} {...test} />}</LongList>
          </div>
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
