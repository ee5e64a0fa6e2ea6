import type { Config } from '../app/config/resolve.js';
import type { RepriseProxy } from '../app/proxy.js';
import type { RunLog } from '../app/run-log.js';
import type { Ending } from '../app/run-writer.js';
import type { Report } from '../take/tally.js';

/**
 * Ends a run whose proxy has stopped. Whatever fails it becomes one of its errors first, so that the summary, the
 * reports, the history and the exit code agree. Returns whether it passed.
 */
export async function concludeRun(
  config: Config,
  proxy: RepriseProxy,
  log: RunLog,
  tellSummary: (report: Report) => void,
  ending: Ending = {},
): Promise<boolean> {
  const { shadow, canary } = proxy.kit;
  const candidate =
    (shadow || canary) && (await import('../kit/evals/commands/candidate-result.js')).candidateResult(config, proxy);
  if (candidate && !candidate.gate.ok) proxy.run.noteError(candidate.gate.summary);
  for (const fault of await log.close({ ...ending, gates: candidate && [candidate.gate] }))
    proxy.run.noteError(`${fault} [save_failed]`);
  const report = proxy.report();
  tellSummary(report);
  candidate?.tell();
  return report.ok;
}
