// A trajectory's two charts: where the time went, and how the context grew.
import type { ComponentChildren } from 'preact';
import type { ViewTurn } from '../../api.js';
import { compact, cssShare, duration, largest } from '../format.js';
import { labelOf } from '../pairing.js';
import { BarChart } from './bar-chart.js';
import { LongList } from './long-list.js';
import { Panel } from './page.js';

interface TimingProps {
  turns: ViewTurn[];
  linkTo: (turn: ViewTurn) => string;
}

const LONGEST_PAUSE_MS = 60_000;

/** Parts of a cassette may be recorded days apart. Such a pause is left out, or it would squeeze all else to nothing. */
function startsOf(turns: ViewTurn[]): { starts: Map<ViewTurn, number>; isCut: boolean } {
  const starts = new Map<ViewTurn, number>();
  const inOrder = turns.toSorted((a, b) => a.startedAt - b.startedAt);
  const first = inOrder[0]?.startedAt ?? 0;
  let busyUntil = first;
  let skipped = 0;
  for (const turn of inOrder) {
    if (turn.startedAt - busyUntil > LONGEST_PAUSE_MS) skipped += turn.startedAt - busyUntil;
    starts.set(turn, turn.startedAt - first - skipped);
    busyUntil = Math.max(busyUntil, turn.startedAt + turn.ms);
  }
  return { starts, isCut: skipped > 0 };
}

export function Waterfall({
  turns,
  linkTo,
  isBrief,
  note,
}: TimingProps & { isBrief?: boolean; note?: ComponentChildren }) {
  const { starts, isCut } = startsOf(turns);
  const span = largest(turns.map((turn) => (starts.get(turn) ?? 0) + turn.ms)) || 1;
  return (
    <Panel title="Waterfall" note={note ?? `${duration(span)}${isCut ? ', without pauses of over a minute' : ''}`}>
      <div class={isBrief ? 'waterfall brief' : 'waterfall'}>
        {!isBrief && (
          <div class="row head">
            <span>Call</span>
            <span class="axis">
              {[0, 0.25, 0.5, 0.75, 1].map((share) => (
                <span key={share}>{share && duration(span * share)}</span>
              ))}
            </span>
            <span class="number">First token</span>
            <span class="number">Total</span>
          </div>
        )}
        <LongList items={turns} height={30}>
          {(turn, at) => (
            <a key={at} class="row" href={linkTo(turn)} data-item={isBrief ? undefined : true}>
              <span>
                <span class="muted index">{at + 1}</span> {labelOf(turn)}
              </span>
              <span class="track">
                <span
                  class={`span ${turn.status >= 400 ? 'failed' : turn.kind}`}
                  style={{ left: cssShare((starts.get(turn) ?? 0) / span), width: cssShare(turn.ms / span) }}
                >
                  {turn.kind === 'model' && <i style={{ width: cssShare(turn.firstTokenMs / (turn.ms || 1)) }} />}
                </span>
              </span>
              {!isBrief && <span class="number muted">{turn.kind === 'model' && duration(turn.firstTokenMs)}</span>}
              <span class="number muted">{duration(turn.ms)}</span>
            </a>
          )}
        </LongList>
      </div>
      <p class="legend">
        <span class="waiting">To first token</span>
        <span class="model">Streaming</span>
        {turns.some(({ kind }) => kind === 'mcp') && <span class="mcp">MCP</span>}
      </p>
    </Panel>
  );
}

export function ContextGrowth({ turns, linkTo }: TimingProps) {
  const calls = turns.flatMap((turn, at) => (turn.kind === 'model' && turn.status < 400 ? [{ turn, at }] : []));
  if (!calls.length) return null;
  const hasTokens = calls.every(({ turn }) => turn.tokens?.input);
  const bars = calls.map(({ turn, at }) => ({
    value: hasTokens ? (turn.tokens?.input ?? 0) : turn.contextChars,
    label: `Turn ${at + 1}`,
    href: linkTo(turn),
  }));
  const peak = compact(largest(bars.map(({ value }) => value)));
  return (
    <Panel title="Context growth" note={`up to ${peak} ${hasTokens ? 'input tokens' : 'characters'}`}>
      <BarChart bars={bars} format={compact} />
    </Panel>
  );
}
