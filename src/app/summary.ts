import { hasTraffic } from '../core/exchange.js';
import { sumOf } from '../core/sum.js';
import { abridged, duration, oneLine, plural, printable } from '../core/text.js';
import { causeText, liveText } from '../diagnose/miss-text.js';
import type { FileCount, Renamed, Report } from '../take/tally.js';

const MOST_LISTED = 10;
const MOST_UNUSED = 3;
/** The advice where the command is not known. */
export const RECORD_AGAIN = 'run again with REPRISE_MODE=auto';

const listed = (lines: string[]): string[] => abridged(lines, MOST_LISTED);
const inOneLine = (names: string[]): string => oneLine(listed(names).join(', '));

const fileLine = ({ file, count }: FileCount): string => `${oneLine(file)} (${count})`;
const recordingsIn = (files: FileCount[], kind: string): string =>
  plural(
    sumOf(files, ({ count }) => count),
    `${kind} recording`,
  );

const block = (head: string, lines: string[]): string[] =>
  lines.length ? [head, ...lines.map((line) => `  ${line}`)] : [];

function renamedLines({ renamed }: Report, recordAgain: string): string[] {
  const heads: Record<Renamed['outcome'], (tests: string) => string> = {
    moved: (tests) => `! Moved the recordings of ${tests}. Commit the move:`,
    copied: (tests) => `! Copied recordings for ${tests}. Commit them. The old folder stays until: reprise prune`,
    read: (tests) => `! Found the old recordings of ${tests}. A passing run moves them: ${recordAgain}`,
  };
  return Object.entries(heads).flatMap(([outcome, head]) => {
    const lines = renamed.filter((each) => each.outcome === outcome).map(({ from, to }) => oneLine(`${from} → ${to}`));
    return block(head(plural(lines.length, 'renamed test')), listed(lines));
  });
}

/** Names every file that lost recordings, but only a few with unused ones, as `reprise prune` lists those in full. */
function oldRecordingLines({ droppedFrom, unusedIn }: Report): string[] {
  return [
    ...block(`! Dropped ${recordingsIn(droppedFrom, 'replaced')}:`, droppedFrom.map(fileLine)),
    ...block(
      `! Kept ${recordingsIn(unusedIn, 'unused')}. To see what can go: reprise prune`,
      abridged(unusedIn.map(fileLine), MOST_UNUSED),
    ),
  ];
}

export function otherHostLines({ otherHosts }: Report): string[] {
  if (!otherHosts.length) return [];
  return [
    `! Tests called hosts that are not recorded: ${inOneLine(otherHosts)}`,
    '  To record one, add it to "hosts" in reprise.config.json. To leave it live, add it to "allowHost".',
  ];
}

function changedServerLines({ changedServers }: Report): string[] {
  if (!changedServers.length) return [];
  return [
    `! Replayed MCP servers whose code has changed since the recording: ${inOneLine(changedServers)}`,
    '  To record them again, run with REPRISE_MCP_MODE=record.',
  ];
}

/** A report in words. `recordAgain` is the command to advise for recording. */
export function summaryText(report: Report, recordAgain = RECORD_AGAIN): string {
  const { counts, saved, unchanged, liveTokens, ignoredResults, unrecorded, idle } = report;
  const lines = listed(report.causes.map((cause) => `${causeText(cause, recordAgain)}\n`));
  lines.push(...listed(report.errors.map((message) => `✗ ${oneLine(message)}`)));
  if (unrecorded.length) {
    lines.push(
      `! ${plural(unrecorded.length, 'request')} went live and got no recording, so replay will miss or give an old answer:`,
    );
    lines.push(...listed(unrecorded).map((line) => `  ${oneLine(line)}`));
  }
  lines.push(...listed(report.unused).map((line) => `! ${oneLine(line)}`));
  lines.push(...listed(report.wentLive.map(liveText)));
  if (idle.length) {
    const whose = idle.length > 1 ? `${plural(idle.length, 'test')} that asked for a cassette` : 'a cassette';
    lines.push(`! No request reached ${whose}: ${inOneLine(idle.map((name) => `"${name}"`))}`);
  }
  lines.push(...changedServerLines(report));
  lines.push(...otherHostLines(report), ...renamedLines(report, recordAgain), ...oldRecordingLines(report));
  const tally = Object.entries(counts)
    .filter(([outcome, count]) => count || ['replayed', 'recorded', 'missed'].includes(outcome))
    .map(
      ([outcome, count]) =>
        `${count} ${outcome}${outcome === 'recorded' && unchanged ? ` (${unchanged} unchanged)` : ''}`,
    );
  const costs = [
    counts.replayed ? ` Saved ${plural(saved.tokens, 'token')} and ${duration(saved.ms)}.` : '',
    ignoredResults ? ` ${plural(ignoredResults, 'ignored tool result')} differed.` : '',
    liveTokens ? ` Spent ${plural(liveTokens, 'token')}.` : '',
  ];
  const passMark = unrecorded.length ? '!' : '✓';
  const mark = report.ok ? passMark : '✗';
  lines.push(`${mark} reprise: ${tally.join(', ')}.${costs.join('')}`);
  return printable(lines.join('\n'));
}

/**
 * The summary of a test runner that is not under `reprise run`. No worker knows that it is the last, so each asks after
 * its file.
 */
export class RunnerSummary {
  readonly #printed = new Set<string>();

  /**
   * The totals so far, and the lines that no worker has printed yet. Empty if nothing has happened since the last call.
   */
  unprinted(report: Report): string {
    const before = this.#printed.size;
    const isNew = (key: string): boolean => !this.#printed.has(key) && !!this.#printed.add(key);
    const unprinted: Report = {
      ...report,
      // A miss is shown with the test that it failed.
      causes: [],
      errors: report.errors.filter(isNew),
      unrecorded: report.unrecorded.filter(isNew),
      unused: report.unused.filter(isNew),
      droppedFrom: report.droppedFrom.filter((each) => isNew(`dropped ${fileLine(each)}`)),
      unusedIn: report.unusedIn.filter(({ file }) => isNew(`unused ${file}`)),
      renamed: report.renamed.filter((each) => isNew(JSON.stringify(each))),
      idle: report.idle.filter((cassette) => isNew(`idle ${cassette}`)),
      otherHosts: report.otherHosts.filter(isNew),
      changedServers: report.changedServers.filter(isNew),
      wentLive: report.wentLive.filter(({ cassette, changes }) => isNew(JSON.stringify([cassette, changes]))),
    };
    if (hasTraffic(report)) isNew(JSON.stringify(report.counts));
    return this.#printed.size > before ? summaryText(unprinted) : '';
  }
}
