import type { Config } from '../app/config/resolve.js';
import { RepriseProxy } from '../app/proxy.js';
import { RunLog } from '../app/run-log.js';
import { otherHostLines } from '../app/summary.js';
import { graceAfterExit, launch } from '../app/terminal/launch.js';
import { recordCommand } from '../app/terminal/record-command.js';
import { closeRun, tellResult, tellSummary } from '../app/terminal/result.js';
import { hasTraffic } from '../core/exchange.js';
import { withoutCredentials } from '../history/command-line.js';
import { closeShadow } from './shadow.js';

const NO_REQUESTS = `
! NO REQUEST REACHED REPRISE. Nothing was recorded or replayed.
  If the command did call a model, it went around the proxy, to the real provider.
  Its client may call a host that is in no route, or ignore OPENAI_BASE_URL and the like
  in a program that is not hooked: only Node and Python are, if they keep NODE_OPTIONS and PYTHONPATH.
  Give the client the URL in REPRISE_URL followed by the route, as in $REPRISE_URL/openai/v1,
  list its host in --hosts, or add --intercept.
`;

const CALLS_REQUIRED = `
✗ reprise: --require-calls fails this run. A runner may have answered from its cache, as go test does without -count=1.`;

export async function run(config: Config, flags: string[], command: string[]): Promise<number> {
  const proxy = await RepriseProxy.start(config, { defaultPort: 0, mayShadow: true, ownsProcess: true });
  const redact = (text: string): string => proxy.redact(text);
  // This advice is kept in a file with the misses, so it holds no credentials.
  proxy.recordAgain = () => recordCommand(withoutCredentials(flags), withoutCredentials(command), redact);
  const log = new RunLog(proxy, config, { kind: 'run', command });
  const { code, hasStarted, isInterrupted } = await launch(command, proxy);
  const report = await proxy.stop(graceAfterExit(isInterrupted));
  const hasReports = await closeRun(log, { exitCode: code, isInterrupted });
  if (!hasStarted) return code;
  const lacksCalls = !!config.requireCalls && !hasTraffic(report);
  if (report.ok && !report.unrecorded.length && !hasTraffic(report)) {
    const text = NO_REQUESTS + otherHostLines(report).join('\n');
    tellResult(config, lacksCalls ? 'error' : 'warn', report, lacksCalls ? text + CALLS_REQUIRED : text);
  } else tellSummary(config, report, recordCommand(flags, command, redact));
  const passesGate = await closeShadow(config, proxy);
  return code || (report.ok && hasReports && passesGate && !lacksCalls ? 0 : 1);
}
