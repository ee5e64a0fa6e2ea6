import type { Config } from '../app/config/resolve.js';
import { createLog } from '../app/log.js';
import type { RepriseProxy } from '../app/proxy.js';
import type { RunLog } from '../app/run-log.js';
import type { Ending } from '../app/run-writer.js';
import { summaryText } from '../app/summary.js';
import type { Log } from '../core/log.js';
import type { Report } from '../take/tally.js';
import { tell } from './output.js';

/** The last words of `run` and `serve`, in the log's format but whatever its level. */
export function tellResult({ logFormat }: Config, level: keyof Log, { ok, counts }: Report, text: string): void {
  if (logFormat === 'json') createLog({ logFormat, logLevel: 'info' })?.[level]({ ok, counts }, text.trim());
  else tell(text);
}

/** Silence keeps back only good news. */
export function tellSummary(config: Config, report: Report, recordAgain: string): void {
  if (config.logLevel === 'silent' && report.ok && !report.unrecorded.length) return;
  tellResult(config, report.ok ? 'info' : 'error', report, `\n${summaryText(report, recordAgain)}`);
}

/** Returns false if a report could not be written. */
export async function closeRun(log: RunLog, ending?: Ending): Promise<boolean> {
  const faults = await log.close(ending);
  for (const fault of faults) tell(`reprise: ${fault} [save_failed]`);
  return !faults.length;
}

/** Reports on the candidate model, if there is one. Returns false if it fails the gate. */
export const closeShadow = async (config: Config, { kit: { shadow } }: RepriseProxy): Promise<boolean> =>
  !shadow || (await import('./shadow-result.js')).tellShadow(config, shadow.report());
