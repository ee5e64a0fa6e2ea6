// A temp project with a loopback upstream, the built command, and clean-up when the test ends.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import { startProxy } from '../../src/app/index.ts';
import { ROUTES } from '../../src/upstream/routes.ts';

export const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

export function tempFolder() {
  const folder = realpathSync(mkdtempSync(path.join(tmpdir(), 'reprise-test-')));
  // A test runner's proxy outlives it for a moment, and may add its run record while the folder is being emptied.
  onTestFinished(() => vi.waitFor(() => rmSync(folder, { recursive: true, force: true }), 10_000));
  return folder;
}

/** `answer(request, response)` may be replaced at any time. `seen` lists the requests, each with `body` and `json`. */
export async function startUpstream(answer) {
  const upstream = { answer, seen: [] };
  const server = createServer(async (incoming, response) => {
    const body = await buffer(incoming).catch(() => Buffer.alloc(0));
    const { method, url, headers } = incoming;
    const request = {
      method,
      url,
      headers,
      body,
      get json() {
        return JSON.parse(body);
      },
    };
    upstream.seen.push(request);
    await upstream.answer(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  upstream.url = `http://127.0.0.1:${server.address().port}`;
  upstream.server = server;
  return upstream;
}

export async function sandbox(answer) {
  const cwd = tempFolder();
  const upstream = await startUpstream(answer);
  const dir = path.join(cwd, 'cassettes');
  // Every route leads to the loopback upstream, so no test can reach a provider.
  const routes = Object.fromEntries([...ROUTES.keys()].map((route) => [route, upstream.url]));
  const env = {
    PATH: process.env.PATH,
    HOME: tempFolder(),
    AWS_EC2_METADATA_DISABLED: 'true',
    METADATA_SERVER_DETECTION: 'none',
    // Without a project, Google's library would ask the gcloud command for one.
    GCLOUD_PROJECT: 'none',
    REPRISE_UPSTREAM: Object.entries(routes)
      .map((pair) => pair.join('='))
      .join(','),
  };
  let proxy;

  /** Starts the built command. `done` gives its code and output. */
  function start(args, { program: [program, ...words] = [process.execPath, CLI], ...options } = {}) {
    const child = spawn(program, [...words, ...args], { cwd, ...options, env: { ...env, ...options.env } });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name]?.setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    onTestFinished(() => void child.kill('SIGKILL'));
    return { child, output, done: once(child, 'close').then(([code]) => ({ code, ...output })) };
  }

  return {
    cwd,
    dir,
    env,
    upstream,
    start,
    reprise: (args, options) => start(args, options).done,

    /** Stops the last in-process proxy and starts the next. Each is one take. */
    async open(mode, options = {}) {
      await proxy?.stop();
      const started = await startProxy({ cwd, mode, logLevel: 'silent', ...options, env: { ...env, ...options.env } });
      onTestFinished(() => started.stop(0));
      proxy = started;
      return started;
    },

    /** `reprise serve` on a free port. */
    async serve(mode, args = [], options = {}) {
      const started = start(['serve', '--port', '0', '--mode', mode, ...args], options);
      const url = await new Promise((resolve, reject) => {
        started.child.stderr.on('data', () => {
          const found = /listening on (http:[\w/.:]+)/.exec(started.output.stderr);
          if (found) resolve(found[1]);
        });
        started.done.then(({ stderr }) => reject(new Error(stderr)));
      });
      const stop = (signal = 'SIGTERM') => {
        started.child.kill(signal);
        return started.done;
      };
      return { ...started, url, stop };
    },

    /** Runs git in the project, as a user who may commit, and gives what it printed. */
    git(...words) {
      const user = ['-c', 'user.name=T', '-c', 'user.email=t@example.com'];
      return execFileSync('git', [...user, ...words], { cwd, env, encoding: 'utf8' }).trim();
    },

    write(name, content) {
      const file = path.join(cwd, name);
      mkdirSync(path.dirname(file), { recursive: true });
      writeFileSync(file, typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content));
      return file;
    },

    /** The text of each cassette file, by its path inside the cassette folder. */
    files: () =>
      Object.fromEntries(
        readdirSync(dir, { recursive: true })
          .filter((name) => name.endsWith('.json'))
          .sort()
          .map((name) => [name, readFileSync(path.join(dir, name), 'utf8')]),
      ),
  };
}
