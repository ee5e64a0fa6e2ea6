import type { ChildProcess } from 'node:child_process';
import { constants } from 'node:os';
import type { Readable } from 'node:stream';
import spawn from 'cross-spawn';
import { messageOf, systemCode } from '../../../core/error.js';
import type { Environment } from '../../../core/exchange.js';
import { eachLine } from '../../../wire/lines.js';

/** How long a server may stay silent once its input has ended. One that has never spoken may still be starting. */
const PATIENCE_MS = { spoken: 1500, silent: 10_000 };
const KILL_AFTER_MS = 400;
const HAS_GROUPS = process.platform !== 'win32';
/** Its input ends when we do, however we end. Windows ends a process's children by itself. */
const WATCHDOG = 'read -r _; kill -s TERM -- "-$0" && sleep 1 && kill -s KILL -- "-$0"';

/** A program that could not be started has a negative code, or none. */
function shellStatus(code: number | null, signal: NodeJS.Signals | null): number {
  if (signal) return 128 + constants.signals[signal];
  return code !== null && code >= 0 ? code : 127;
}

/** A stdio MCP server. It and all that it starts end with us. */
export class ServerProcess {
  /** Settles with the exit code, as a shell would give it. */
  readonly done: Promise<number>;
  readonly #child: ChildProcess;
  #hasSpoken = false;
  #isStopped = false;
  #timer?: NodeJS.Timeout;

  constructor(
    [program = '', ...words]: string[],
    env: Environment,
    limit: number,
    onLine: (line: string) => void,
    onGone: (why: string) => void,
  ) {
    const child = spawn(program, words, { env, stdio: ['pipe', 'pipe', 'inherit'], detached: HAS_GROUPS });
    this.#child = child;
    const watchdog =
      HAS_GROUPS && child.pid
        ? spawn('/bin/sh', ['-c', WATCHDOG, String(child.pid)], { stdio: ['pipe', 'ignore', 'ignore'], detached: true })
        : undefined;
    // An image may have no shell, and the server runs without a watchdog.
    watchdog?.on('error', () => {});
    let fault: string | undefined;
    child.stdin?.on('error', () => {});
    const hear = (line: string): void => {
      this.#hasSpoken = true;
      if (this.#timer && !this.#isStopped) this.end();
      onLine(line);
    };
    eachLine(child.stdout as Readable, limit, hear, (error) => {
      if (error) {
        fault = 'sent a message larger than --max-body-mb';
        this.stop();
      } else this.end();
    });
    child.on('error', (error) => {
      fault = `cannot be started: ${systemCode(error) === 'ENOENT' ? `there is no command "${program}"` : messageOf(error)}`;
    });
    // What it has started would keep the pipes open.
    child.on('exit', () => this.#signal('SIGKILL'));
    this.done = new Promise((resolve) => {
      child.on('close', (code, signal) => {
        clearTimeout(this.#timer);
        watchdog?.kill('SIGKILL');
        const ending = signal ? `was ended by ${signal}` : `exited with code ${code}`;
        const status = shellStatus(code, signal);
        const isOurDoing = this.#isStopped && !fault;
        // The last line may still be on its way through the splitter.
        setImmediate(() => {
          onGone(`The MCP server ${fault ?? ending}.`);
          resolve(isOurDoing ? 0 : status || (fault ? 1 : 0));
        });
      });
    });
  }

  write(line: string): void {
    this.#child.stdin?.write(`${line}\n`);
  }

  /** Closes its input, which asks it to finish. */
  end(): void {
    if (this.#isStopped || this.#child.exitCode !== null) return;
    this.#child.stdin?.end();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.stop(), PATIENCE_MS[this.#hasSpoken ? 'spoken' : 'silent']).unref();
  }

  stop(): void {
    if (this.#isStopped || this.#child.exitCode !== null || this.#child.signalCode) return;
    this.#isStopped = true;
    this.#child.stdin?.end();
    this.#signal('SIGTERM');
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#signal('SIGKILL'), KILL_AFTER_MS);
  }

  #signal(signal: NodeJS.Signals): void {
    const { pid } = this.#child;
    try {
      if (HAS_GROUPS && pid) process.kill(-pid, signal);
      else this.#child.kill(signal);
    } catch {
      // The whole group has ended.
    }
  }
}
