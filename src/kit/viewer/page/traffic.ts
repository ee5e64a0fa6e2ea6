import { useEffect, useState } from 'preact/hooks';
import type { TrafficRow, TrafficState } from '../api.js';

const BATCH_MS = 100;

export interface TrafficView extends TrafficState {
  /** The exchanges that can be opened, newest first. */
  rows: TrafficRow[];
}

/** The traffic of the proxy's `run`. Undefined until it is first known, and as it last was while the proxy is down. */
export function useTraffic(run?: string): TrafficView | undefined {
  const [view, setView] = useState<TrafficView>();
  useEffect(() => {
    if (!run) return;
    const events = new EventSource('api/events');
    let rows: TrafficRow[] = [];
    let state: TrafficState | undefined;
    let timer: number | undefined;
    const draw = (): void => {
      timer = undefined;
      if (!state) return;
      const { oldest } = state;
      rows = rows.filter(({ number }) => number >= oldest);
      setView({ ...state, rows: rows.toReversed() });
    };
    // Rows are drawn in batches, as a replay sends thousands a second.
    const drawSoon = (): void => {
      timer ??= window.setTimeout(draw, BATCH_MS);
    };
    // Each connection starts with the recent rows again.
    events.onopen = () => {
      rows = [];
      state = undefined;
    };
    events.onmessage = ({ data }) => {
      rows.push(JSON.parse(data));
      drawSoon();
    };
    events.addEventListener('state', ({ data }) => {
      state = JSON.parse(data);
      drawSoon();
    });
    return () => {
      events.close();
      clearTimeout(timer);
    };
  }, [run]);
  return view;
}
