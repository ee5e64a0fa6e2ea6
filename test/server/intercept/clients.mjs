import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../../..', import.meta.url));
export const OFFLINE = { NODE_OPTIONS: `--require ${JSON.stringify(`${ROOT}test/server/intercept/no-network.cjs`)}` };

/** Runs `source` as a module, in which `post(url, text)` makes a chat call and gives the reply or the error. */
export const client = (source) => [
  process.execPath,
  '--input-type=module',
  '-e',
  `const body = (content) => JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content }] });
  const headers = { 'content-type': 'application/json' };
  const post = (url, text) =>
    fetch(url, { method: 'POST', headers, body: body(text) }).then((reply) => reply.text(), (error) => error.cause.message);
  ${source}`,
];

/** What `source` prints under a proxy in this process. */
export function output(proxy, source, env) {
  const [program, ...args] = client(source);
  return new Promise((resolve, reject) =>
    execFile(program, args, { cwd: ROOT, env: { ...env, ...proxy.env } }, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    ),
  );
}

export const intercepting = (box, mode, options = {}) =>
  box.open(mode, { intercept: true, ...options, env: { ...OFFLINE, ...options.env } });

/** A company's proxy, for which every host is the server at `url`. `seen` lists what it was asked for. */
export async function companyProxy(url) {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(`${request.method} ${request.url}`);
    response.end('from outside');
  }).on('connect', ({ url: authority, headers }, socket) => {
    seen.push(`CONNECT ${authority} ${atob(headers['proxy-authorization']?.slice(6) ?? '')}`.trim());
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    const far = connect(new URL(url).port, '127.0.0.1');
    for (const each of [socket, far]) each.on('error', () => each.destroy());
    socket.pipe(far).pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { seen, host: `127.0.0.1:${server.address().port}` };
}
