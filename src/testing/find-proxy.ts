import { execFile } from 'node:child_process';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { enclosingProxy, runnerNoteFile, runnerProxyAt } from '../app/runner-proxy.js';
import { type ErrorCode, RepriseError } from '../core/error.js';
import type { Environment } from '../core/exchange.js';

export const CLI = path.join(path.dirname(fileURLToPath(import.meta.url)), 'cli.js');

function attach(cwd: string, runner: number, env: Environment): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(process.execPath, [CLI, 'attach', '--runner', String(runner)], { cwd, env }, (error, stdout, stderr) => {
      if (error) {
        const [, message = stderr || error.message, code] = /^reprise: (.*) \[(\w+)\]\s*$/ms.exec(stderr) ?? [];
        return reject(new RepriseError((code ?? 'command_failed') as ErrorCode, `Reprise cannot start. ${message}`));
      }
      if (stderr) process.stderr.write(stderr);
      resolve(stdout.trim());
    });
  });
}

/** The proxy is never in this process, where fake timers or a synchronous subprocess would stall it. */
export async function findProxy(project: string, runner: number, env: Environment): Promise<string> {
  return enclosingProxy(env) ?? (await runnerProxyAt(runnerNoteFile(project, runner))) ?? attach(project, runner, env);
}
