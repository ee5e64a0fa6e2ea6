import { cssShare, largest } from '../format.js';

export interface Bar {
  value: number;
  label: string;
  href: string;
  kind?: string;
}

const MOST_BARS = 100;
const MOST_LABELS = 5;

/** With too many to draw, each stretch is stood for by its highest, so no peak is lost. */
function thinned(bars: Bar[]): Bar[] {
  const step = Math.ceil(bars.length / MOST_BARS) || 1;
  return Array.from({ length: Math.ceil(bars.length / step) }, (_, at) =>
    bars.slice(at * step, (at + 1) * step).reduce((best, bar) => (bar.value >= best.value ? bar : best)),
  );
}

/** The next even number of some power of ten, so that the middle line is a round one too. */
function ceilingOf(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return unit * ([2, 4, 6, 8, 10].find((times) => times * unit >= value) ?? 10);
}

export function BarChart({ bars, format }: { bars: Bar[]; format: (value: number) => string }) {
  const top = ceilingOf(largest(bars.map(({ value }) => value)));
  const hasRoom = bars.length <= MOST_LABELS;
  return (
    <div class="chart">
      <div class="scale" aria-hidden="true">
        <span>{format(top)}</span>
        <span>{format(top / 2)}</span>
        <span>0</span>
      </div>
      <div class={bars.length > 30 ? 'bars dense' : 'bars'}>
        {thinned(bars).map(({ value, label, href, kind }) => (
          <a key={href} href={href} tabIndex={-1} title={`${label}: ${format(value)}`}>
            <i class={kind} style={{ height: cssShare(value / top) }} />
          </a>
        ))}
      </div>
      <div class={hasRoom ? 'axis each' : 'axis'}>
        {bars
          .filter((_, at) => hasRoom || at === 0 || at === bars.length - 1)
          .map(({ label, href }) => (
            <span key={href}>{label}</span>
          ))}
      </div>
    </div>
  );
}
