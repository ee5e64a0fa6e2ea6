import type { CassetteRow, CassetteSummary, Page, TrajectoryRow } from '../../api.js';
import { useApi } from '../api.js';
import { compact, count, date, plural } from '../format.js';
import { PAGE_SIZE, PagedList } from '../parts/long-list.js';
import { Badge, Columns, Empty, Heading, Loaded } from '../parts/page.js';
import { Command } from '../parts/text.js';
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
        {row.damaged.length > 0 && <Badge kind="failed">damaged</Badge>} <b>{name}</b> <span class="muted">{note}</span>
      </span>
      <span>
        {row.models.map((model) => (
          <Badge key={model} kind="plain">
            {model}
          </Badge>
        ))}
        {row.servers.map((server) => (
          <Badge key={server} kind="mcp">
            {server}
          </Badge>
        ))}
      </span>
      <span class="number">{count(row.exchanges) + more}</span>
      <span class="number">{row.tokens ? compact(row.tokens) + more : '–'}</span>
      <span class="number muted">{date(row.recordedAt)}</span>
    </a>
  );
}

export function Cassettes() {
  const first = useApi<Page<CassetteRow>>('cassettes', { limit: PAGE_SIZE });
  return (
    <>
      <Heading title="Cassettes">{first.data && plural(first.data.total, 'cassette')}</Heading>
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
                    note={row.trajectories > 1 ? plural(row.trajectories, 'trajectory', 'trajectories') : undefined}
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
