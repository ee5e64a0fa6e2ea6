import { fork } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { RunLog } from '../app/run-log.js';
import { enclosingProxy, type RunnerNote, runnerNoteFile, runnerProxyAt } from '../app/runner-proxy.js';
import type { Config } from '../config/resolve.js';
import { asRepriseError, type ErrorCode, RepriseError } from '../core/error.js';
import { lazy } from '../core/lazy.js';
import { isRunning } from '../core/processes.js';
import { commandLineOf } from '../history/command-line.js';
import { print, tell } from './output.js';
import { onStopSignal } from './signals.js';

const lockfile = lazy<typeof import('proper-lockfile')>('proper-lockfile');

const LOCK = { realpath: false, stale: 10_000, retries: { retries: 1200, minTimeout: 10, maxTimeout: 50 } };
const WATCH_MS = 25;

/** The background process's one message to the command that started it. */
type Started = { url: string; notices: string[] } | { code: ErrorCode; message: string };

function runnerOf(text: string): number {
  const runner = /^[1-9]\d{0,8}$/.test(text) ? Number(text) : 0;
  if (runner && isRunning(runner)) return runner;
  throw new RepriseError('bad_usage', `--runner must be the id of a running process, not ${JSON.stringify(text)}.`);
}

async function startInBackground(runner: number): Promise<string> {
  // It holds none of the caller's pipes, which a runner would wait for, and Ctrl-C does not cut its writing short.
  const child = fork(process.argv[1] as string, ['attach', '--runner', String(runner), '--background'], {
    detached: true,
    execArgv: [],
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const started = await new Promise<Started>((resolve, reject) => {
    child.once('message', resolve).once('error', reject);
    child.once('disconnect', () =>
      resolve({ code: 'command_failed', message: 'The proxy ended as it started. To see why, use reprise run.' }),
    );
  });
  if (child.connected) child.disconnect();
  child.unref();
  if ('code' in started) throw new RepriseError(started.code, started.message);
  for (const notice of started.notices) tell(`reprise: ${notice}`);
  return started.url;
}

async function findOrStart(runner: number): Promise<string> {
  const file = runnerNoteFile(process.cwd(), runner);
  const found = await runnerProxyAt(file);
  if (found) return found;
  const unlock = await lockfile().lock(file, LOCK);
  try {
    return (await runnerProxyAt(file)) ?? (await startInBackground(runner));
  } finally {
    await unlock();
  }
}

/** Prints the URL of the proxy that all workers of a test runner share. */
export async function attach(runner: string): Promise<number> {
  const pid = runnerOf(runner);
  print(enclosingProxy(process.env) ?? (await findOrStart(pid)));
  return 0;
}

function endOf(runner: number): Promise<void> {
  return new Promise((resolve) => {
    setInterval(() => isRunning(runner) || resolve(), WATCH_MS).unref();
    onStopSignal(resolve);
  });
}

/** The background process: a proxy for as long as the runner lives. */
export async function serveRunner(configOf: () => Config, runner: string): Promise<number> {
  // The caller may have been killed by now.
  const say = (started: Started): void => void process.send?.(started, () => {});
  let stop: (() => Promise<unknown>) | undefined;
  try {
    const pid = runnerOf(runner);
    const config: Config = { ...configOf(), logLevel: 'silent' };
    if (config.intercept)
      throw new RepriseError(
        'bad_config',
        'The option "intercept" must act before the tests start. Start them with reprise run.',
      );
    const file = runnerNoteFile(config.cwd, pid);
    const { RepriseProxy } = await import('../app/proxy.js');
    const proxy = await RepriseProxy.start(config, { isEndless: false, defaultPort: 0, ownsProcess: true });
    const log = new RunLog(proxy, config, { kind: 'attach', command: commandLineOf(pid), runner: pid });
    stop = () =>
      proxy
        .stop()
        .then(() => log.close({ isInterrupted: isRunning(pid) }))
        .finally(() => rmSync(file, { force: true }));
    writeFileSync(file, JSON.stringify({ pid: process.pid, url: proxy.url } satisfies RunnerNote));
    say({ url: proxy.url, notices: config.notices });
    await endOf(pid);
    return 0;
  } catch (error) {
    const { code, message } = asRepriseError(error);
    say({ code, message });
    return 1;
  } finally {
    await stop?.();
  }
}
