import { RECORDED_TOOLS } from '../../../../core/exchange.js';
import type { CassetteRow, CassetteSummary, NoiseEntry, Page, TrajectoryRow } from '../../api.js';
import { useApi } from '../api.js';
import { compact, count, date, plural } from '../format.js';
import { PAGE_SIZE, PagedList } from '../parts/long-list.js';
import { Badge, Columns, Empty, Faults, Heading, Loaded } from '../parts/page.js';
import { Command, Fold } from '../parts/text.js';
import { link, type PageRoute } from '../route.js';
import { CassetteTabs, Crumbs } from './trajectory.js';

/** With more than this, a cassette is a collection and not one story. */
const MOST_READ_AS_ONE = 12;
const COLUMNS = ['Models and servers', '#Exchanges', '#Tokens', '#Recorded'];

function Row({
  name,
  href,
  note,
  row,
}: {
  name: string;
  href: string;
  note?: string;
  row: CassetteSummary & Partial<CassetteRow>;
}) {
  const more = row.isPartial ? '+' : '';
  return (
    <a class="row" href={href} data-item>
      <span title={name}>
        {row.damaged.length > 0 && <Badge kind="failed">damaged</Badge>}
        {row.imported > 0 && <Badge kind="plain">imported</Badge>}
        {row.accepted > 0 && <Badge kind="recorded">accepted</Badge>}
        {row.forkOf && <Badge kind="faked">fork</Badge>} <b>{name}</b> <span class="muted">{note}</span>
      </span>
      <span>
        {row.models.map((model) => (
          <Badge key={model} kind="plain">
            {model}
          </Badge>
        ))}
        {row.servers.map((server) => (
          <Badge key={server} kind="mcp">
            {server === RECORDED_TOOLS ? 'recorded tools' : server}
          </Badge>
        ))}
      </span>
      <span class="number">{count(row.exchanges) + more}</span>
      <span class="number">{row.tokens ? compact(row.tokens) + more : '–'}</span>
      <span class="number muted">{date(row.recordedAt)}</span>
    </a>
  );
}

function noteOf({ forkOf, trajectories }: CassetteRow): string | undefined {
  if (forkOf) return `of ${forkOf}`;
  return trajectories > 1 ? plural(trajectories, 'trajectory', 'trajectories') : undefined;
}

const scopeOf = ({ tool, place }: NoiseEntry): string => (tool ? `result of ${tool}` : (place ?? 'anywhere'));

function LearntNoise() {
  const { data: entries, error } = useApi<NoiseEntry[]>('noise');
  if (!entries?.length) return <Faults list={error ? [error] : []} />;
  return (
    <div class="noise">
      <Fold label="Learnt noise" hint={`${plural(entries.length, 'entry', 'entries')} of noise.json, for all of these`}>
        {() =>
          entries.map((entry, at) => (
            <p key={at}>
              <span class="muted">{scopeOf(entry)}:</span> <code>{entry.text}</code>
            </p>
          ))
        }
      </Fold>
    </div>
  );
}

export function Cassettes() {
  const first = useApi<Page<CassetteRow>>('cassettes', { limit: PAGE_SIZE });
  return (
    <>
      <Heading title="Cassettes">{first.data && plural(first.data.total, 'cassette')}</Heading>
      <LearntNoise />
      <Loaded from={first}>
        {(page) =>
          page.total ? (
            <div class="card list recordings">
              <Columns names={['Name', ...COLUMNS]} />
              <PagedList first={page} endpoint="cassettes">
                {(row) => (
                  <Row
                    key={row.name}
                    name={row.name}
                    note={noteOf(row)}
                    href={link(row.trajectories > MOST_READ_AS_ONE ? 'trajectories' : 'conversation', {
                      cassette: row.name,
                    })}
                    row={row}
                  />
                )}
              </PagedList>
            </div>
          ) : (
            <Empty title="Nothing is recorded yet">
              <p>Run your agent or its tests through Reprise once. If your cassettes are elsewhere, give --dir.</p>
              <Command text="reprise run -- npm test" />
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}

export function Trajectories({ view, params: { cassette = '' } }: PageRoute) {
  const first = useApi<Page<TrajectoryRow>>('trajectories', { cassette, limit: PAGE_SIZE });
  return (
    <>
      <Heading title={cassette} above={<Crumbs />}>
        {first.data && plural(first.data.total, 'trajectory', 'trajectories')}
      </Heading>
      <CassetteTabs view={view} cassette={cassette} />
      <Loaded from={first}>
        {(page) => (
          <div class="card list recordings">
            <Columns names={['Opening', ...COLUMNS]} />
            <PagedList first={page} endpoint="trajectories" query={{ cassette }}>
              {(row) => (
                <Row
                  key={row.file}
                  name={row.title || row.file}
                  href={link('conversation', { cassette, file: row.file })}
                  row={row}
                />
              )}
            </PagedList>
          </div>
        )}
      </Loaded>
    </>
  );
}
