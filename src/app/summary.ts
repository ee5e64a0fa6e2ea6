import { abridged, duration, oneLine, plural, printable } from '../core/text.js';
import { causeText } from '../take/misses/miss-text.js';
import type { Report } from '../take/tally.js';

const MOST_LISTED = 10;
/** The advice where the command is not known. */
export const RECORD_AGAIN = 'run again with REPRISE_MODE=auto';

const listed = (lines: string[]): string[] => abridged(lines, MOST_LISTED);

/** A report in words. `recordAgain` is the command to advise for recording. */
export function summaryText(report: Report, recordAgain = RECORD_AGAIN): string {
  const { counts, saved, unchanged, liveTokens, unrecorded } = report;
  const lines = listed(report.causes.map((cause) => `${causeText(cause, recordAgain)}\n`));
  lines.push(...listed(report.errors.map((message) => `✗ ${oneLine(message)}`)));
  if (unrecorded.length) {
    lines.push(`! ${plural(unrecorded.length, 'request')} went live and got no recording, so replay will miss:`);
    lines.push(...listed(unrecorded).map((line) => `  ${oneLine(line)}`));
  }
  lines.push(...listed(report.unused).map((line) => `! ${oneLine(line)}`));
  const tally = Object.entries(counts)
    .filter(([outcome, count]) => count || ['replayed', 'recorded', 'missed'].includes(outcome))
    .map(
      ([outcome, count]) =>
        `${count} ${outcome}${outcome === 'recorded' && unchanged ? ` (${unchanged} unchanged)` : ''}`,
    );
  const costs = [
    counts.replayed ? ` Saved ${plural(saved.tokens, 'token')} and ${duration(saved.ms)}.` : '',
    report.dropped ? ` Dropped ${plural(report.dropped, 'replaced recording')}.` : '',
    liveTokens ? ` Spent ${plural(liveTokens, 'token')}.` : '',
  ];
  const passMark = unrecorded.length ? '!' : '✓';
  const mark = report.ok ? passMark : '✗';
  lines.push(`${mark} reprise: ${tally.join(', ')}.${costs.join('')}`);
  return printable(lines.join('\n'));
}
