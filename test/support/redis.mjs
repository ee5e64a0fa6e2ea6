// A real redis-server on a free port, which keeps its data when it is started again.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { tempFolder } from './sandbox.mjs';

const TOOLS = fileURLToPath(new URL('../../.tools/redis/bin', import.meta.url));
export const PASSWORD = 'pw7x';

export async function startRedis() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const dir = tempFolder();
  const settings = { port, bind: '127.0.0.1', dir, appendonly: 'yes', requirepass: PASSWORD };
  let child;
  const redis = {
    url: `redis://:${PASSWORD}@127.0.0.1:${port}`,
    start() {
      const flags = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
      child = spawn('redis-server', flags, { env: { PATH: `${process.env.PATH}${path.delimiter}${TOOLS}` } });
      return new Promise((resolve, reject) => {
        child.stdout.on('data', (text) => /Ready to accept/.test(text) && resolve());
        child.on('error', reject).on('exit', () => reject(new Error('redis-server has ended')));
      });
    },
    signal: (name) => child.kill(name),
    kill: () => child.kill('SIGKILL') && once(child, 'exit'),
    /** Everything that has ever been written to it. */
    written: () =>
      readdirSync(dir, { recursive: true })
        .filter((name) => name.endsWith('.aof'))
        .map((name) => readFileSync(path.join(dir, name), 'utf8'))
        .join(''),
  };
  onTestFinished(() => void child.kill('SIGKILL'));
  await redis.start();
  return redis;
}
