import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Environment } from '../../core/exchange.js';

const LOOPBACK = 'localhost,127.0.0.1,::1';
const REFUSAL = 'Reprise refuses hosts beyond loopback in this run';

/** An HTTP proxy that refuses all, for programs that no probe reaches, such as curl, git and those written in Go. */
export async function refusingProxy(onRefuse: (address: string) => void): Promise<{ env: Environment; close(): void }> {
  const server = createServer((request, response) => {
    onRefuse(request.headers.host ?? '');
    response.writeHead(403, { connection: 'close' }).end(REFUSAL);
  }).on('connect', (request, socket) => {
    onRefuse(request.url ?? '');
    socket.on('error', () => socket.destroy()).end(`HTTP/1.1 403 ${REFUSAL}\r\n\r\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const named = { HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, NO_PROXY: LOOPBACK };
  const bothCases = Object.entries(named).flatMap(([name, value]) =>
    [name, name.toLowerCase()].map((each) => [each, value]),
  );
  return { env: Object.fromEntries(bothCases), close: () => server.close().closeAllConnections() };
}
