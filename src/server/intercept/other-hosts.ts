import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import { connect, type Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { messageOf, RepriseError } from '../../core/error.js';
import type { Environment } from '../../core/exchange.js';
import { Addresses } from '../../upstream/addresses.js';
import { UpstreamClient } from '../../upstream/client.js';
import { authorityOf, type Endpoint, isLocal, loginOf } from '../../upstream/endpoint.js';
import { networkProxyFor } from '../../upstream/network-proxy.js';
import type { Signer } from '../../upstream/signer.js';

/** Connects to hosts that have no route. This traffic is never saved. */
export class OtherHosts {
  readonly #clients = new Map<string, UpstreamClient>();
  readonly #closing = new AbortController();

  constructor(
    private readonly env: Environment,
    private readonly signer: Signer,
  ) {}

  async dial(endpoint: Endpoint, mayUseProxy: boolean): Promise<Socket> {
    const target = new URL(`${endpoint.port === 80 ? 'http' : 'https'}://${authorityOf(endpoint)}`);
    const proxy = mayUseProxy && !isLocal(endpoint.host) && networkProxyFor(target, this.env);
    const signal = AbortSignal.any([this.#closing.signal]);
    try {
      if (proxy) return await tunnel(new URL(proxy.url), authorityOf(endpoint), signal);
      const socket = connect({ ...endpoint, allowHalfOpen: true, noDelay: true, signal });
      await once(socket, 'connect');
      return socket;
    } catch (error) {
      const way = proxy ? ' through your proxy' : '';
      throw new RepriseError('upstream_failed', `Cannot reach ${authorityOf(endpoint)}${way}: ${messageOf(error)}.`);
    }
  }

  /** For a request that did not come as a tunnel. */
  async forward(url: URL, request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const { origin, host: route, pathname, search } = url;
    const client =
      this.#clients.get(origin) ??
      new UpstreamClient(new Addresses({ [route]: { url: origin } }, {}), this.env, this.signer);
    this.#clients.set(origin, client);
    const leaving = new AbortController();
    response.on('close', () => leaving.abort());
    const { method = 'GET', headers } = request;
    const call = { method, route, rest: pathname + search, headers, bytes: await buffer(request) };
    const reply = await client.call(call, leaving.signal);
    await pipeline(reply.body, response.writeHead(reply.status, reply.headers));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([...this.#clients.values()].map((client) => client.close()));
  }
}

async function tunnel(proxy: URL, authority: string, signal: AbortSignal): Promise<Socket> {
  const headers = { host: authority, ...(proxy.username && { 'proxy-authorization': loginOf(proxy) }) };
  const options = { method: 'CONNECT', path: authority, headers, agent: false, signal };
  const request = (proxy.protocol === 'https:' ? https : http)
    .request(`${proxy.protocol}//${proxy.host}`, options)
    .end();
  const [{ statusCode }, socket, head] = (await once(request, 'connect')) as [http.IncomingMessage, Socket, Buffer];
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`it answered ${statusCode}`);
  }
  if (head.length) socket.unshift(head);
  return socket;
}
