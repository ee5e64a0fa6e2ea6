// What `run` and `serve` say at their end about the candidate model of `--shadow` or `--canary`.
import path from 'node:path';
import type { Config } from '../../../app/config/resolve.js';
import { createLog } from '../../../app/log.js';
import type { RepriseProxy } from '../../../app/proxy.js';
import { table, tell } from '../../../app/terminal/output.js';
import { messageOf } from '../../../core/error.js';
import { oneLine, percent, plural } from '../../../core/text.js';
import { writeReportText } from '../../../history/report-files.js';
import { gateText } from '../../../history/reports.js';
import type { GateRecord } from '../../../history/run-record.js';
import type { CanaryReport } from '../canary/canary.js';
import { FAULTS, type FaultKind } from '../canary/faults.js';
import { type CostSummary, costText } from '../candidate/costs.js';
import { rateText, type ShadowReport } from '../shadow/score.js';
import { SIDES, type Side } from '../verdict/evidence.js';
import { comparisonLines } from '../verdict/verdict-text.js';

const MOST_ERRORS = 5;

const costLines = (report: Record<Side, CostSummary>): string[] =>
  SIDES.map((side) => `  ${side.padEnd(9)}  ${costText(report[side])}`);

const countLines = (counts: Record<string, number>, line: (times: number, why: string) => string): string[] =>
  Object.entries(counts).map(([why, times]) => oneLine(line(times, why)));

function shadowLines(report: ShadowReport, { judge }: Config): string[] {
  const { agreement, mirrored, same, different } = report;
  const interval = `95% interval ${percent(agreement.low)} to ${percent(agreement.high)}`;
  const equal = `  ${same} of ${mirrored} answers are equal, and all of them in ${rateText(agreement.rate)} of the conversations (${interval}).`;
  return [
    ...comparisonLines(report.comparison, !!judge),
    ...countLines(report.errors, (times, why) => `! ${times} failed: ${why}`).slice(0, MOST_ERRORS),
    ...countLines(report.skipped, (times, why) => `! ${times} not compared: ${why}`),
    ...(same + different ? [equal, ...costLines(report)] : []),
  ];
}

function canaryLines(report: CanaryReport): string[] {
  const kinds = Object.keys(FAULTS) as FaultKind[];
  const rows = SIDES.map((side) => {
    const { conversations, calls, faults } = report[side];
    return [side, ...[calls, conversations, ...kinds.map((kind) => faults[kind])].map(String)];
  });
  const head = ['', 'CALLS', 'CONVERSATIONS', ...kinds.map((kind) => `WITH ${FAULTS[kind].toUpperCase()}`)];
  return [
    table([head, ...rows]),
    ...kinds.flatMap((kind) => (report.examples[kind] ? oneLine(`! ${FAULTS[kind]}: ${report.examples[kind]}`) : [])),
    ...(report.fallbacks ? [`! The current model answered ${plural(report.fallbacks, 'call')} in its place.`] : []),
    ...countLines(report.skipped, (times, why) => `! ${times} left with the current model: ${why}`),
    ...costLines(report),
  ];
}

/** Also writes `--shadow-report`. `tell` prints the result. */
export function candidateResult(config: Config, proxy: RepriseProxy): { gate: GateRecord; tell(): void } {
  const shadow = proxy.kit.shadow?.report();
  const report = shadow ?? (proxy.kit.canary?.report() as CanaryReport);
  const name = shadow ? 'shadow' : 'canary';
  const details = (shadow ? shadowLines(shadow, config) : canaryLines(report as CanaryReport)).join('\n');
  const gate = { name, ok: report.ok, summary: oneLine(`${name} ${report.model}: ${report.verdict}.`), details };
  const { cwd, logFormat, logLevel, shadowReport } = config;
  try {
    if (shadow && shadowReport)
      writeReportText(path.resolve(cwd, shadowReport), `${JSON.stringify(shadow, null, 2)}\n`);
  } catch (error) {
    proxy.run.noteError(`${messageOf(error)} [save_failed]`);
  }
  return {
    gate,
    tell() {
      if (logFormat === 'json')
        createLog({ logFormat, logLevel: 'info' })?.[gate.ok ? 'info' : 'error']({ [name]: report }, report.verdict);
      else if (logLevel !== 'silent' || !gate.ok) tell(`\n${gateText(gate)}`);
    },
  };
}
