import { writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Config } from '../../../app/config/resolve.js';
import { createLog } from '../../../app/log.js';
import { tell } from '../../../app/terminal/output.js';
import { messageOf } from '../../../core/error.js';
import { makeFolder } from '../../../core/files.js';
import { clip, duration, firstDifference, oneLine, percent, plural } from '../../../core/text.js';
import { rateText, type ShadowReport } from '../shadow/score.js';

const MOST_SHOWN = 5;

function shadowText(report: ShadowReport): string {
  const { agreement, mirrored, same, different } = report;
  const lines = report.disagreements
    .slice(0, MOST_SHOWN)
    .flatMap(({ cassette, asked, differences }) => [
      `≠ [${cassette}] ${clip(asked, 100)}`,
      ...differences.flatMap(({ summary, before, after }) => [
        `  ${summary}`,
        ...firstDifference(before, after).map((line) => `    ${line}`),
      ]),
    ]);
  if (different > MOST_SHOWN) lines.push(`… and ${different - MOST_SHOWN} more; --shadow-report FILE keeps them`);
  for (const [why, times] of Object.entries(report.errors).slice(0, MOST_SHOWN))
    lines.push(`✗ ${times} failed: ${why}`);
  for (const [why, times] of Object.entries(report.skipped)) lines.push(`! ${times} not mirrored: ${why}`);
  for (const side of same + different ? (['current', 'candidate'] as const) : []) {
    const { medianMs, p95Ms, tokens } = report[side];
    const spent = `${plural(tokens.input, 'token')} in and ${tokens.output.toLocaleString('en-US')} out`;
    lines.push(`  ${side.padEnd(9)}  median ${duration(medianMs)}, 95th percentile ${duration(p95Ms)}, ${spent}`);
  }
  const interval = `${rateText(agreement.rate)}, 95% interval ${percent(agreement.low)} to ${percent(agreement.high)}`;
  const share = mirrored ? `${same} of ${mirrored} answers are the same (${interval}); ` : '';
  lines.push(`${report.ok ? '✓' : '✗'} shadow ${report.model}: ${share}${report.verdict}.`);
  return lines.map(oneLine).join('\n');
}

/** Returns whether the candidate passed the gate, and its report is written. */
export function tellShadow({ cwd, logFormat, logLevel, shadowReport }: Config, report: ShadowReport): boolean {
  if (logFormat === 'json')
    createLog({ logFormat, logLevel: 'info' })?.[report.ok ? 'info' : 'error']({ shadow: report }, report.verdict);
  else if (logLevel !== 'silent' || !report.ok) tell(`\n${shadowText(report)}`);
  if (!shadowReport) return report.ok;
  try {
    const file = path.resolve(cwd, shadowReport);
    makeFolder(path.dirname(file));
    writeFileSync(file, `${JSON.stringify(report, null, 2)}\n`);
    return report.ok;
  } catch (error) {
    tell(`reprise: Cannot write ${shadowReport}: ${messageOf(error)}. [save_failed]`);
    return false;
  }
}
