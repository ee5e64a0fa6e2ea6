import { useEffect, useState } from 'preact/hooks';
import type { Info, TrafficDetail, TrafficRow } from '../../api.js';
import { useApi } from '../api.js';
import { clock, compact, duration, plural } from '../format.js';
import { pairsOf } from '../pairing.js';
import { LongList } from '../parts/long-list.js';
import { Badge, Columns, Empty, Heading, Loaded } from '../parts/page.js';
import { RawFrames } from '../parts/raw-frames.js';
import { Command } from '../parts/text.js';
import { Turn } from '../parts/turn.js';
import { link, type PageRoute } from '../route.js';

const MOST_ROWS = 2000;
const BATCH_MS = 100;

/** Newest first. Rows are drawn in batches, as a replay sends thousands a second. */
function useTraffic(): { rows: TrafficRow[]; isConnected: boolean } {
  const [rows, setRows] = useState<TrafficRow[]>([]);
  const [isConnected, setConnected] = useState(true);
  useEffect(() => {
    const events = new EventSource('api/events');
    let all: TrafficRow[] = [];
    let timer: number | undefined;
    const draw = (): void => {
      timer = undefined;
      all = all.slice(-MOST_ROWS);
      setRows(all.toReversed());
    };
    // Each connection starts with the recent rows again.
    events.onopen = () => {
      all = [];
      draw();
      setConnected(true);
    };
    events.onerror = () => setConnected(false);
    events.onmessage = ({ data }) => {
      all.push(JSON.parse(data));
      timer ??= window.setTimeout(draw, BATCH_MS);
    };
    return () => {
      events.close();
      clearTimeout(timer);
    };
  }, []);
  return { rows, isConnected };
}

function Traffic() {
  const { rows, isConnected } = useTraffic();
  const [held, setHeld] = useState<TrafficRow[]>();
  const shown = held ?? rows;
  return (
    <>
      <Heading title="Live traffic">
        <span>
          {isConnected ? plural(shown.length, 'exchange') : 'The proxy has stopped. Waiting for it to come back…'}
        </span>
        <button type="button" onClick={() => setHeld(held ? undefined : rows)}>
          {held ? 'Resume' : 'Pause'}
        </button>
      </Heading>
      {shown.length ? (
        <div class="card list traffic">
          <Columns names={['Time', 'Outcome', 'Cassette', 'Call', 'Answer', '#Tokens', '#Took']} />
          <LongList items={shown}>
            {({ number, startedAt, outcome, cassette, test, model, target, status, preview, tokens, ms }) => (
              <a key={number} class="row" href={link('exchange', { number })} data-item>
                <span class="muted">{clock(startedAt)}</span>
                <span>
                  <Badge kind={outcome} />
                </span>
                <b title={test}>{cassette}</b>
                <span title={target}>{model ?? target}</span>
                <span class="muted">{preview || (outcome === 'missed' ? 'No recording' : `Status ${status}`)}</span>
                <span class="number">{tokens ? compact(tokens.input + tokens.output) : '–'}</span>
                <span class="number">{duration(ms)}</span>
              </a>
            )}
          </LongList>
        </div>
      ) : (
        <Empty title="Waiting for traffic">
          <p>Calls appear here as they pass. Point a client at this proxy, for example:</p>
          <Command text={`OPENAI_BASE_URL=${location.origin}/openai/v1`} />
        </Empty>
      )}
    </>
  );
}

export function Live() {
  return (
    <Loaded from={useApi<Info>('info')}>
      {({ isLive }) =>
        isLive ? (
          <Traffic />
        ) : (
          <Empty title="No proxy is running here">
            <p>This viewer only reads files. To watch calls as they pass, start a proxy and open /_reprise/ on it.</p>
            <Command text="reprise serve" />
          </Empty>
        )
      }
    </Loaded>
  );
}

export function Exchange({ params }: PageRoute) {
  return (
    <Loaded from={useApi<TrafficDetail>('exchange', { number: params.number })}>
      {({ row, turn, toolSets, request, reply }) => (
        <>
          <Heading title={row.target} above={<a href={link('live')}>Live traffic</a>}>
            <Badge kind={row.outcome} />
            <a href={link('conversation', { cassette: row.cassette })}>{row.cassette}</a>
            <span>{clock(row.startedAt)}</span>
            {row.outcome === 'missed' && <a href={link('misses')}>Why it missed</a>}
          </Heading>
          <div class="halves">
            <Turn turn={turn} toolSets={toolSets} pairs={pairsOf([turn])} />
            <RawFrames request={request} reply={reply} />
          </div>
        </>
      )}
    </Loaded>
  );
}
