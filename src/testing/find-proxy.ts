import { fork } from 'node:child_process';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { withoutDummies } from '../app/config/dummy-variables.js';
import { enclosingProxy, runnerProxyAt, runnerProxyFile } from '../app/runner-proxy.js';
import { type ErrorCode, RepriseError } from '../core/error.js';
import type { Environment } from '../core/exchange.js';
import { printable } from '../core/text.js';

export const CLI = path.join(path.dirname(fileURLToPath(import.meta.url)), 'cli.js');

/** The background process's one message to whoever started it. */
export type Started = { url: string; notices: string[] } | { code: ErrorCode; message: string };

async function startInBackground(cwd: string, runner: number, env: Environment): Promise<string> {
  // Detached and without our pipes: a runner would wait for those to close, and Ctrl-C would interrupt its writing.
  const child = fork(CLI, ['attach', '--runner', String(runner), '--background'], {
    cwd,
    env: withoutDummies(env),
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
  if ('code' in started) throw new RepriseError(started.code, `Reprise cannot start. ${started.message}`);
  for (const notice of started.notices) process.stderr.write(`reprise: ${printable(notice)}\n`);
  return started.url;
}

/** The proxy is never in this process, where fake timers or a synchronous subprocess would stall it. */
export async function findProxy(project: string, runner: number, env: Environment): Promise<string> {
  const found = enclosingProxy(env) ?? (await runnerProxyAt(runnerProxyFile(project, runner)));
  return found ?? startInBackground(project, runner, env);
}
