import type { Config } from '../app/config/resolve.js';
import { RepriseProxy } from '../app/proxy.js';
import { RunLog } from '../app/run-log.js';
import { otherHostLines } from '../app/summary.js';
import { graceAfterExit, launch } from '../app/terminal/launch.js';
import { tell } from '../app/terminal/output.js';
import { recordCommand } from '../app/terminal/record-command.js';
import { tellResult, tellSummary } from '../app/terminal/result.js';
import { hasTraffic } from '../core/exchange.js';
import { oneLine } from '../core/text.js';
import { withoutCredentials } from '../history/command-line.js';
import type { Report } from '../take/tally.js';
import { concludeRun } from './verdict.js';

const NO_REQUESTS = `
! NO REQUEST REACHED REPRISE. Nothing was recorded or replayed.
  If the command did call a model, it went around the proxy, to the real provider.
  Its client may call a host that is in no route, or ignore OPENAI_BASE_URL and the like
  in a program that is not hooked: only Node and Python are, if they keep NODE_OPTIONS and PYTHONPATH.
  Give the client the URL in REPRISE_URL followed by the route, as in $REPRISE_URL/openai/v1,
  list its host in --hosts, or add --intercept.
`;

const CALLS_REQUIRED =
  '--require-calls fails this run. A runner may have answered from its cache, as go test does without -count=1.';

export async function run(config: Config, flags: string[], command: string[]): Promise<number> {
  const proxy = await RepriseProxy.start(config, { defaultPort: 0, triesCandidate: true, ownsProcess: true });
  const { env } = config;
  const redact = (text: string): string => proxy.redact(text);
  // This advice is kept in a file with the misses, so it holds no credentials.
  proxy.recordAgain = () => recordCommand({ env, flags, command: withoutCredentials(command) }, redact);
  const log = new RunLog(proxy, config, { kind: 'run', command });
  const { code, hasStarted, isInterrupted } = await launch(command, proxy);
  const stopped = await proxy.stop(graceAfterExit(isInterrupted));
  const isIdle = stopped.ok && !stopped.unrecorded.length && !hasTraffic(stopped);
  if (hasStarted && config.requireCalls && !hasTraffic(stopped)) proxy.run.noteError(CALLS_REQUIRED);
  const summarise = (report: Report): void => {
    const notes = [...otherHostLines(report), ...report.errors.map((error) => `✗ reprise: ${oneLine(error)}`)];
    if (!hasStarted) for (const error of report.errors) tell(`reprise: ${error}`);
    else if (isIdle) tellResult(config, report.ok ? 'warn' : 'error', report, NO_REQUESTS + notes.join('\n'));
    else tellSummary(config, report, recordCommand({ env, flags, command }, redact));
  };
  const hasPassed = await concludeRun(config, proxy, log, summarise, { exitCode: code, isInterrupted });
  return code || (hasPassed ? 0 : 1);
}
