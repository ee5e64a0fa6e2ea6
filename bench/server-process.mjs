import { execFileSync, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { BenchError } from './setup.mjs';

const LONGEST_START_MS = 120_000;
/** Linux reports CPU time in hundredths of a second. */
const TICK_MS = 10;

const children = new Set();
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
});

/** Below the ports that the system hands out, so that no other program is given it while the server starts. */
async function freePort() {
  for (;;) {
    const port = randomInt(20_000, 30_000);
    const server = createServer().listen(port, '127.0.0.1');
    try {
      await once(server, 'listening');
    } catch (error) {
      if (error.code === 'EADDRINUSE') continue;
      throw error;
    }
    await once(server.close(), 'close');
    return port;
  }
}

const isListening = (port) =>
  new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1', () => {
      socket.destroy();
      resolve(true);
    }).on('error', () => resolve(false));
  });

/** A server under test, in a process of its own. */
export class ServerProcess {
  /** `commandFor(port)` gives the program and its arguments. It sees none of the caller's keys, proxies or settings. */
  static async start(commandFor, cwd) {
    const port = await freePort();
    const [program, ...args] = commandFor(port).map(String);
    const { PATH, HOME, JAVA_HOME } = process.env;
    const spawnedAt = performance.now();
    const child = spawn(program, args, { cwd, env: { PATH, HOME, JAVA_HOME }, stdio: ['ignore', 'ignore', 'pipe'] });
    children.add(child);
    let said = '';
    child.stderr.on('data', (chunk) => {
      said = (said + chunk).slice(-2000);
    });
    child.on('exit', () => children.delete(child));
    while (!(await isListening(port))) {
      if (!children.has(child) || performance.now() - spawnedAt > LONGEST_START_MS)
        throw new BenchError(`This did not start: ${program} ${args.join(' ')}\n${said}`);
      await sleep(2);
    }
    return Object.assign(new ServerProcess(), { child, spawnedAt, url: `http://127.0.0.1:${port}` });
  }

  /** User and system time of all its threads since it was spawned. */
  cpuMs() {
    if (process.platform !== 'linux')
      return (
        1000 *
        this.#ps('time')
          .split(':')
          .reduce((seconds, part) => seconds * 60 + Number(part), 0)
      );
    const fields = readFileSync(`/proc/${this.child.pid}/stat`, 'utf8').split(') ')[1].split(' ');
    return (Number(fields[11]) + Number(fields[12])) * TICK_MS;
  }

  residentMb() {
    if (process.platform !== 'linux') return Number(this.#ps('rss')) / 1024;
    return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${this.child.pid}/status`, 'utf8'))[1]) / 1024;
  }

  /** Gives its CPU time as it was last seen, at most 2 ms before its exit. */
  async stop() {
    let cpuMs;
    for (this.child.kill('SIGTERM'); children.has(this.child); await sleep(2)) cpuMs = this.cpuMs();
    return cpuMs;
  }

  #ps(column) {
    return execFileSync('ps', ['-o', `${column}=`, '-p', String(this.child.pid)], { encoding: 'utf8' });
  }
}
