import type { ChildProcess, SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import spawn from 'cross-spawn';
import { RepriseProxy } from '../app/proxy.js';
import { RunLog } from '../app/run-log.js';
import type { Config } from '../config/resolve.js';
import { messageOf, systemCode } from '../core/error.js';
import { hasTraffic } from '../core/exchange.js';
import { clip, shellWords } from '../core/text.js';
import { withoutCredentials } from '../history/command-line.js';
import { tell } from './output.js';
import { closeRun, closeShadow, tellResult, tellSummary } from './result.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;
/** A command that ends by itself may have left a long generation behind. */
const PATIENCE_MS = 120_000;

const NOTHING_CAME = `
! NO REQUEST REACHED REPRISE. Nothing was recorded or replayed.
  If the command did call a model, it went around the proxy, to the real provider.
  Its client may ignore OPENAI_BASE_URL and the like, or the code may set a base URL of its own,
  or load .env over the environment.
  Give the client the URL in REPRISE_URL followed by the route, as in $REPRISE_URL/openai/v1,
  or add --intercept.
`;

/** The same call in `auto`. `flags` are as the user typed them. */
function recordCommand(proxy: RepriseProxy, flags: string[], command: string[]): string {
  const isDropped = (word = ''): boolean => /^--(?:mode|route-mode)(?:=|$)/.test(word);
  const kept = flags.flatMap((word, index) => {
    const before = flags[index - 1] ?? '';
    if (word === '--' || isDropped(word) || (isDropped(before) && !before.includes('='))) return [];
    return before === '--token' ? ['…'] : [word.replace(/^(--token=).*/s, '$1…')];
  });
  const spell = (words: string[]): string => shellWords(words.map((word) => proxy.redact(word)));
  return `reprise run ${spell(['--mode', 'auto', ...kept])} -- ${clip(spell(command), 120)}`;
}

interface Ending {
  /** As a shell would give it. */
  code: number;
  hasStarted: boolean;
  isInterrupted: boolean;
}

function cannotStart(program: string, error: unknown, proxy: RepriseProxy): Ending {
  const isMissing = !program || systemCode(error) === 'ENOENT';
  const why = isMissing
    ? 'there is no such command'
    : systemCode(error) === 'EACCES'
      ? 'it is not executable'
      : messageOf(error);
  const advice = isMissing && /[\s=]/.test(program) ? " No shell reads it: for shell syntax, use -- sh -c '…'." : '';
  tell(proxy.redact(`reprise: Cannot start ${shellWords([program])}: ${why}.${advice} [command_failed]`));
  return { code: isMissing ? 127 : 126, hasStarted: false, isInterrupted: false };
}

type Launching = Pick<SpawnOptions, 'env' | 'stdio'>;

/** Rejects if the command cannot be started. */
async function runCommand(
  [program = '', ...words]: string[],
  proxy: RepriseProxy,
  { env, stdio = 'inherit' }: Launching,
): Promise<Ending> {
  let child: ChildProcess | undefined;
  let signals = 0;
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      // A terminal sends these two to the command as well, and many programs take a second one as "abort".
      const hasItAlready = !signals++ && process.stdin.isTTY && (signal === 'SIGINT' || signal === 'SIGQUIT');
      if (child?.exitCode !== null || child.signalCode) proxy.hurry();
      else if (!hasItAlready) child.kill(signal);
    });
  }
  child = spawn(program, words, { stdio, env: { ...process.env, ...proxy.env, ...env } });
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  return { code: code ?? 128 + constants.signals[signal], hasStarted: true, isInterrupted: !!(signals || signal) };
}

export const launch = (command: string[], proxy: RepriseProxy, options: Launching = {}): Promise<Ending> =>
  runCommand(command, proxy, options).catch((error) => cannotStart(command[0] ?? '', error, proxy));

export async function run(config: Config, flags: string[], command: string[]): Promise<number> {
  const proxy = await RepriseProxy.start(config, {
    isEndless: false,
    defaultPort: 0,
    mayShadow: true,
    ownsProcess: true,
  });
  // This one is kept in a file.
  proxy.recordAgain = () => recordCommand(proxy, withoutCredentials(flags), withoutCredentials(command));
  const log = new RunLog(proxy, config, { kind: 'run', command });
  const { code, hasStarted, isInterrupted } = await launch(command, proxy);
  const report = await proxy.stop(isInterrupted ? 1000 : PATIENCE_MS);
  const hasReports = await closeRun(log, { exitCode: code, isInterrupted });
  if (!hasStarted) return code;
  if (report.ok && !report.unrecorded.length && !hasTraffic(report)) tellResult(config, 'warn', report, NOTHING_CAME);
  else tellSummary(config, report, recordCommand(proxy, flags, command));
  const passesGate = await closeShadow(config, proxy);
  return code || (report.ok && hasReports && passesGate ? 0 : 1);
}
