import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { messageOf, RepriseError, systemCode } from '../core/error.js';
import { authorityOf } from '../upstream/endpoint.js';

/** Returns the URL at which this machine reaches the server. */
export async function listen(server: Server, host: string, port: number): Promise<string> {
  try {
    await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  } catch (error) {
    const why =
      systemCode(error) === 'EADDRINUSE'
        ? 'the port is in use. Stop what uses it, or choose another with --port'
        : `${messageOf(error)}. Check --host and --port`;
    throw new RepriseError('listen_failed', `Cannot listen on ${host}:${port}: ${why}.`);
  }
  const { address, port: actual } = server.address() as AddressInfo;
  const reachable = address === '0.0.0.0' || address === '::' ? '127.0.0.1' : address;
  return `http://${authorityOf({ host: reachable, port: actual })}`;
}
