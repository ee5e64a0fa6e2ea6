import { useContext, useState } from 'preact/hooks';
import type { TrafficDetail, TrafficRow } from '../../api.js';
import { ServerInfo, useApi } from '../api.js';
import { clock, compact, count, duration, plural } from '../format.js';
import { pairsOf } from '../pairing.js';
import { LongList } from '../parts/long-list.js';
import { Badge, Columns, Empty, Faults, Heading, Loaded, Loading } from '../parts/page.js';
import { RawFrames } from '../parts/raw-frames.js';
import { Command } from '../parts/text.js';
import { Turn } from '../parts/turn.js';
import { link, type PageRoute } from '../route.js';
import { type TrafficView, useTraffic } from '../traffic.js';

/** What Pause holds. It is outside the view, so that it lasts while the reader opens a row. */
let paused: TrafficView | undefined;

const isInFlight = ({ outcome }: TrafficRow): boolean => outcome === 'in flight';

const Outcome = ({ row }: { row: TrafficRow }) => (
  <Badge kind={isInFlight(row) ? 'running' : row.outcome}>{row.outcome}</Badge>
);

/** `kept` is what the proxy has now. A paused row may no longer be among it. */
function Row({ row, kept }: { row: TrafficRow; kept?: TrafficView }) {
  const { run, number, startedAt, cassette, test, model, target, status, preview, tokens, ms } = row;
  const isOpen = isInFlight(row);
  const isKept = run === kept?.run && (isOpen || number >= kept.oldest);
  const href = link('exchange', { run, [isOpen ? 'flight' : 'number']: number });
  return (
    <a class={isKept ? 'row' : 'row gone'} href={isKept ? href : undefined} data-item={isKept || undefined}>
      <span class="muted">{clock(startedAt)}</span>
      <span>
        <Outcome row={row} />
      </span>
      <b title={test}>{cassette}</b>
      <span title={target}>{model ?? target}</span>
      <span class="muted" title={preview}>
        {!isKept && <Badge kind="plain">no longer kept</Badge>} {preview || (status >= 300 ? `Status ${status}` : '')}
      </span>
      <span class="number">{tokens ? compact(tokens.input + tokens.output) : '–'}</span>
      <span class="number">{isOpen ? '–' : duration(ms)}</span>
    </a>
  );
}

function totalText({ rows, inFlight }: TrafficView): string {
  const total = rows[0]?.number ?? 0;
  const latest = rows.length < total ? `The latest ${count(rows.length)} of ` : '';
  return `${latest}${plural(total, 'exchange')}${inFlight.length ? `, and ${inFlight.length} in flight` : ''}`;
}

function Traffic() {
  const { data: info, error } = useContext(ServerInfo);
  const present = useTraffic(info?.run);
  const [held, setHeld] = useState(paused);
  const togglePause = (): void => {
    paused = held ? undefined : present;
    setHeld(paused);
  };
  // Nothing is in flight in a proxy that has stopped.
  const shown = held ?? (present && error ? { ...present, inFlight: [] } : present);
  const rows = shown ? [...shown.inFlight.toReversed(), ...shown.rows] : [];
  return (
    <>
      <Heading title="Live traffic">
        {shown && <span>{totalText(shown)}</span>}
        {shown && (
          <button type="button" onClick={togglePause}>
            {held ? 'Resume' : 'Pause'}
          </button>
        )}
      </Heading>
      {error ? <Faults list={[error]} /> : !present && <Loading />}
      {rows.length > 0 && (present || error) && (
        <div class="card list traffic">
          <Columns names={['Time', 'Outcome', 'Cassette', 'Call', 'Answer', '#Tokens', '#Took']} />
          <LongList items={rows}>
            {(row) => <Row key={`${row.outcome} ${row.number}`} row={row} kept={error ? undefined : present} />}
          </LongList>
        </div>
      )}
      {!rows.length && present && !error && (
        <Empty title={held ? 'Paused' : 'Waiting for traffic'}>
          <p>Calls appear here as they pass. Point a client at this proxy, for example:</p>
          <Command text={`OPENAI_BASE_URL=${location.origin}/openai/v1`} />
        </Empty>
      )}
    </>
  );
}

export function Live() {
  if (useContext(ServerInfo).data?.isLive !== false) return <Traffic />;
  return (
    <Empty title="No proxy is running here">
      <p>This viewer only reads files. To watch calls as they pass, start a proxy and open /_reprise/ on it.</p>
      <Command text="reprise serve" />
    </Empty>
  );
}

export function Exchange({ params: { run, number, flight } }: PageRoute) {
  const refresh = { everyMs: 500, isFinal: ({ row }: TrafficDetail) => !isInFlight(row) };
  return (
    <Loaded from={useApi<TrafficDetail>('exchange', { run, number, flight }, refresh)}>
      {({ row, folder, error, cause, note, turn, toolSets, request, reply }) => (
        <>
          <Heading title={row.target} above={<a href={link('live')}>Live traffic</a>}>
            <Outcome row={row} />
            <a href={folder && link('conversation', { cassette: folder })}>{row.cassette}</a>
            <span>{clock(row.startedAt)}</span>
            {!error && note && <span>{note}</span>}
            {cause && <a href={link('misses', { cause })}>Why it missed</a>}
          </Heading>
          {error && <Faults list={[error]} />}
          <div class="halves">
            <Turn turn={turn} toolSets={toolSets} pairs={pairsOf([turn])} />
            <RawFrames request={request} reply={reply} />
          </div>
        </>
      )}
    </Loaded>
  );
}
