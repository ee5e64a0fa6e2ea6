import type { IncomingHttpHeaders } from 'node:http';
import { type Request, SOCKET } from '../../core/exchange.js';
import { traceIn } from '../../core/trace-context.js';
import type { Side } from '../../match/comparison.js';
import { looksRandom } from '../../redact/randomness.js';
import type { Take } from '../../take/take.js';
import type { SocketMessage } from '../../wire/socket-end.js';
import type { RequestReader } from '../request-reader.js';

type Body = Pick<Request, 'form' | 'body'>;

export interface Handshake {
  route: string;
  /** The client's path and query after `/ROUTE`. */
  rest: string;
  headers: IncomingHttpHeaders;
  protocols: string[];
}

/** Browsers cannot set headers, so keys travel as subprotocols: after a name and a dot, or as the one after a name. */
const NAMED_KEY = /^(.*?(?:key|token|bearer|auth|authorization|secret)[.])(.+)$/i;
const KEY_FOLLOWS = /^(?:(?:access[-_])?token|bearer|auth|authorization|(?:api[-_]?)?key)$/i;

function keyIn(protocol: string, before = ''): string | undefined {
  const isBare =
    KEY_FOLLOWS.test(before) || (protocol.length >= 24 && looksRandom(protocol) && !/^openai-/.test(protocol));
  return NAMED_KEY.exec(protocol)?.[2] ?? (isBare ? protocol : undefined);
}

/** Like a key in the URL, one in a subprotocol is learned and not matched. */
export function askHandshake(take: Take, reader: RequestReader, { route, rest, headers, protocols }: Handshake): Side {
  const names = protocols.flatMap((protocol, index) => {
    const key = keyIn(protocol, protocols[index - 1]);
    if (key) take.secrets.add(key);
    // Like the headers of the same names, these say who pays.
    if (/^openai-(?:organization|project)\./.test(protocol)) return protocol.replace(/\..*/, '.…');
    return key ? `${protocol.slice(0, -key.length)}…` : protocol;
  });
  const named = names.length ? { ...headers, 'sec-websocket-protocol': names.join(', ') } : headers;
  const print = reader.fingerprint(take, { method: SOCKET, route, rest, headers: named }, { form: 'none', body: null });
  return { print, world: take.world(), trace: traceIn(headers) };
}

export function askMessage(
  take: Take,
  reader: RequestReader,
  { route, rest, headers }: Handshake,
  message: SocketMessage,
): Side {
  const { data, isBinary } = message;
  const target = { method: SOCKET, route, rest, headers: {} };
  const json = data.length && (!isBinary || data[0] === 0x7b) ? reader.parse(data) : undefined;
  const raw = (): Body =>
    isBinary ? { form: 'base64', body: data.toString('base64') } : { form: 'text', body: data.toString() };
  const body: Body = json === undefined ? raw() : { form: 'json', body: json };
  return { print: reader.fingerprint(take, target, body), world: take.world(), trace: traceIn(headers) };
}
