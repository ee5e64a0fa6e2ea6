import type { Log } from '../../core/log.js';
import type { Report } from '../../take/tally.js';
import type { Config } from '../config/resolve.js';
import { createLog } from '../log.js';
import { summaryText } from '../summary.js';
import { tell } from './output.js';

/** The final message of `run` and `serve`, in the log's format but whatever its level. */
export function tellResult({ logFormat }: Config, level: keyof Log, { ok, counts }: Report, text: string): void {
  if (logFormat === 'json') createLog({ logFormat, logLevel: 'info' })?.[level]({ ok, counts }, text.trim());
  else tell(text);
}

/** At the log level `silent`, the summary is left out only if nothing went wrong. */
export function tellSummary(config: Config, report: Report, recordAgain: string): void {
  if (config.logLevel === 'silent' && report.ok && !report.unrecorded.length) return;
  tellResult(config, report.ok ? 'info' : 'error', report, `\n${summaryText(report, recordAgain)}`);
}
