import type { ChildProcess, SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import spawn from 'cross-spawn';
import { messageOf, systemCode } from '../../core/error.js';
import type { Environment } from '../../core/exchange.js';
import { shellWords } from '../../core/text.js';
import { hookVariables } from '../preload/variables.js';
import type { RepriseProxy } from '../proxy.js';
import { tell } from './output.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

interface Exit {
  /** As a shell would give it. */
  code: number;
  hasStarted: boolean;
  isInterrupted: boolean;
}

/** How many ms to wait for a generation that is still streaming when the command has exited. */
export const graceAfterExit = (isInterrupted: boolean): number => (isInterrupted ? 1000 : 120_000);

function whyNotStarted(error: unknown, isMissing: boolean): string {
  if (isMissing) return 'there is no such command';
  return systemCode(error) === 'EACCES' ? 'it is not executable' : messageOf(error);
}

function cannotStart(program: string, error: unknown, proxy: RepriseProxy): Exit {
  const isMissing = !program || systemCode(error) === 'ENOENT';
  const why = whyNotStarted(error, isMissing);
  const advice = isMissing && /[\s=]/.test(program) ? " No shell reads it: for shell syntax, use -- sh -c '…'." : '';
  tell(proxy.redact(`reprise: Cannot start ${shellWords([program])}: ${why}.${advice} [command_failed]`));
  return { code: isMissing ? 127 : 126, hasStarted: false, isInterrupted: false };
}

interface LaunchOptions extends Pick<SpawnOptions, 'env' | 'stdio'> {
  /** If true, the signal handlers are removed when the command ends. Otherwise a later signal calls `proxy.hurry()`. */
  isOneOfMany?: boolean;
}

/** Runs a command with its SDKs pointed at the proxy and its processes hooked, and passes signals on to it. */
export async function launch(
  [program = '', ...words]: string[],
  proxy: RepriseProxy,
  { env, stdio = 'inherit', isOneOfMany }: LaunchOptions = {},
): Promise<Exit> {
  const capture = await proxy.hookSettings();
  let child: ChildProcess | undefined;
  let signals = 0;
  const passOn = (signal: NodeJS.Signals): void => {
    // A terminal sends these two to the command as well, and many programs take a second one as "abort".
    const hasItAlready = !signals++ && process.stdin.isTTY && (signal === 'SIGINT' || signal === 'SIGQUIT');
    if (child?.exitCode !== null || child.signalCode) proxy.hurry();
    else if (!hasItAlready) child.kill(signal);
  };
  for (const signal of SIGNALS) process.on(signal, passOn);
  try {
    const variables = { ...process.env, ...proxy.env, ...env };
    child = spawn(program, words, { stdio, env: { ...variables, ...hookVariables(capture, variables) } });
    const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
    return { code: code ?? 128 + constants.signals[signal], hasStarted: true, isInterrupted: !!(signals || signal) };
  } catch (error) {
    return cannotStart(program, error, proxy);
  } finally {
    if (isOneOfMany) for (const signal of SIGNALS) process.off(signal, passOn);
  }
}

/** For `check` and `eval`, whose stdout is for their result. With no input, a runner does not stay in watch mode. */
export function launchQuietly(
  command: string[],
  proxy: RepriseProxy,
  env: Environment,
  isSilent = false,
): Promise<Exit> {
  // Many may run at once, and each listens for signals.
  process.setMaxListeners(0);
  return launch(command, proxy, { env, stdio: isSilent ? 'ignore' : ['ignore', 2, 2], isOneOfMany: true });
}
