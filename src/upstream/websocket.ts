import type { IncomingHttpHeaders } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { WebSocket } from 'ws';
import { asOwnCall } from '../core/own-calls.js';
import { endToEnd, withoutHeaders } from '../wire/headers.js';
import { type SocketEnd, type SocketEvents, socketEndOf } from '../wire/socket-end.js';
import type { Call, UpstreamClient } from './client.js';

/** An answer to a handshake that is no upgrade. */
export interface HandshakeRefusal {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** It starts paused. Its first event comes some time after `hold(false)`, never during that call. */
export interface LiveSocket extends SocketEnd {
  protocol: string;
  headers: IncomingHttpHeaders;
}

const HANDSHAKE_MS = 30_000;

const passedOn = (headers: IncomingHttpHeaders): IncomingHttpHeaders =>
  withoutHeaders(endToEnd(headers), /^sec-websocket-/);

/** Opens a WebSocket to a route's upstream. `signal` gives up on the handshake. */
export function connect(
  client: UpstreamClient,
  { route, rest, headers, protocols }: Pick<Call, 'route' | 'rest' | 'headers'> & { protocols: string[] },
  events: SocketEvents,
  maxPayload: number,
  signal: AbortSignal,
): Promise<LiveSocket | HandshakeRefusal> {
  const { url, sent, proxy } = client.wayTo(route, rest, headers);
  return new Promise((resolve, reject) => {
    const socket = asOwnCall(
      () =>
        new WebSocket(url.origin + client.addresses.path(route, rest, headers), protocols, {
          ...client.trust,
          headers: passedOn(sent) as Record<string, string>,
          agent: proxy && new HttpsProxyAgent(proxy.url, client.trust),
          handshakeTimeout: HANDSHAKE_MS,
          maxPayload,
        }),
    );
    let received: IncomingHttpHeaders = {};
    const giveUp = (): void => socket.terminate();
    signal.addEventListener('abort', giveUp);
    socket.on('error', (error) => reject(client.unreachable(route, url, error)));
    socket.on('upgrade', (response) => {
      received = passedOn(response.headers);
    });
    socket.on('unexpected-response', (_, response) => {
      const refuse = (body: Buffer): void => {
        resolve({ status: response.statusCode ?? 502, headers: passedOn(response.headers), body });
        giveUp();
      };
      buffer(response).then(refuse, () => refuse(Buffer.alloc(0)));
    });
    socket.on('open', () => {
      signal.removeEventListener('abort', giveUp);
      socket.pause();
      resolve({ ...socketEndOf(socket, events), protocol: socket.protocol, headers: received });
    });
  });
}
