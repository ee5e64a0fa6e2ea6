import { mkdirSync, rmdir, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Config } from '../app/config/resolve.js';
import { type RunnerProxyAddress, runnerProxyAt, runnerProxyFile } from '../app/runner-proxy.js';
import { print, printJson } from '../app/terminal/output.js';
import { onStopSignal } from '../app/terminal/signals.js';
import { asRepriseError, RepriseError } from '../core/error.js';
import { isRunning } from '../core/processes.js';
import { withLock } from '../store/lock.js';
import { findProxy, type Started } from '../testing/find-proxy.js';

const WATCH_MS = 25;

function runnerOf(text: string): number {
  const runner = /^[1-9]\d{0,8}$/.test(text) ? Number(text) : 0;
  if (runner && isRunning(runner)) return runner;
  throw new RepriseError('bad_usage', `--runner must be the id of a running process, not ${JSON.stringify(text)}.`);
}

/**
 * Prints the URL of the proxy that all workers of a test runner share. With `open`, it opens that take and prints it.
 */
export async function attach(runner: string, open?: string): Promise<number> {
  const url = await findProxy(process.cwd(), runnerOf(runner), process.env);
  if (open) {
    const { ControlClient } = await import('../testing/client.js');
    printJson((await new ControlClient(url, process.env.REPRISE_TOKEN).open(JSON.parse(open))).opened);
  } else print(url);
  return 0;
}

function endOf(runner: number): Promise<void> {
  return new Promise((resolve) => {
    setInterval(() => isRunning(runner) || resolve(), WATCH_MS).unref();
    onStopSignal(resolve);
  });
}

/** While a proxy stops, a worker may already have started the next one, whose file and lock must stay. */
async function removeProxyFile(file: string): Promise<void> {
  if (await runnerProxyAt(file)) return;
  rmSync(file, { force: true });
  rmdir(path.dirname(file), () => {});
}

/** Starts a proxy for as long as the runner lives, and leaves its URL in `file`. */
async function start(config: Config, runner: number, file: string): Promise<Started> {
  const [{ RepriseProxy }, { RunLog }, { commandLineOf }] = await Promise.all([
    import('../app/proxy.js'),
    import('../app/run-log.js'),
    import('../history/command-line.js'),
  ]);
  const proxy = await RepriseProxy.start(config, { defaultPort: 0, ownsProcess: true, servesRunner: true });
  const log = new RunLog(proxy, config, { kind: 'attach', command: commandLineOf(runner), runner });
  void endOf(runner)
    .then(() => proxy.stop())
    .then(() => log.close({ isInterrupted: isRunning(runner) }))
    .finally(() => removeProxyFile(file));
  writeFileSync(file, JSON.stringify({ pid: process.pid, url: proxy.url } satisfies RunnerProxyAddress));
  return { url: proxy.url, notices: config.notices };
}

/** The background process. Several workers may start one at once; all but the first only report the first one's URL. */
export async function serveRunner(configOf: () => Config, runner: string): Promise<number> {
  // The caller may have been killed by now.
  const say = (started: Started): void => void process.send?.(started, () => {});
  try {
    const pid = runnerOf(runner);
    const config: Config = { ...configOf(), logLevel: 'silent' };
    const file = runnerProxyFile(config.cwd, pid);
    mkdirSync(path.dirname(file), { recursive: true });
    await withLock(path.dirname(file), async () => {
      const url = await runnerProxyAt(file);
      say(url ? { url, notices: [] } : await start(config, pid, file));
    });
    return 0;
  } catch (error) {
    const { code, message } = asRepriseError(error);
    say({ code, message });
    return 1;
  }
}
