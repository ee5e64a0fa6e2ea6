// What a browser needs to hear before it lets a page of an allowed origin use a route.
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';

const CORS_HEADER = /^access-control-/i;

/** An origin as browsers send it. `URL` knows none for the scheme of an extension or a desktop app. */
export function normalOrigin(given: string): string {
  const origin = URL.canParse(given) ? new URL(given).origin : 'null';
  return origin === 'null' ? given.replace(/\/$/, '') : origin;
}

/** Returns false for any other request. A preflight is the browser's own, so it is neither recorded nor sent on. */
export function answerPreflight({ method, headers }: IncomingMessage, response: ServerResponse): boolean {
  const asked = headers['access-control-request-method'];
  if (method !== 'OPTIONS' || !asked) return false;
  response
    .writeHead(204, {
      'access-control-allow-origin': headers.origin,
      'access-control-allow-methods': asked,
      'access-control-allow-headers': headers['access-control-request-headers'] ?? '',
      // Chromium asks for this when a public site calls this machine.
      ...(headers['access-control-request-private-network'] && { 'access-control-allow-private-network': 'true' }),
      'x-reprise': 'ok',
    })
    .end();
  return true;
}

/** `writeHead` also takes names and values in turn. */
const entriesOf = (headers: OutgoingHttpHeaders | string[]): [string, OutgoingHttpHeaders[string]][] =>
  Array.isArray(headers)
    ? headers.flatMap((name, at): [string, string | undefined][] => (at % 2 ? [] : [[name, headers[at + 1]]]))
    : Object.entries(headers);

/**
 * Lets the page read whatever is answered. `setHeader` would not do: a reply's own CORS headers would win, and a
 * recording's may name the origin of another day.
 */
export function shareWith(origin: string, response: ServerResponse): void {
  const writeHead = response.writeHead.bind(response);
  response.writeHead = ((status: number, headers: OutgoingHttpHeaders | string[] = {}) => {
    const own = Object.fromEntries(entriesOf(headers).filter(([name]) => !CORS_HEADER.test(name)));
    return writeHead(status, {
      ...own,
      'access-control-allow-origin': origin,
      'access-control-expose-headers': '*',
      vary: own.vary ? `${own.vary}, origin` : 'origin',
    });
  }) as ServerResponse['writeHead'];
}
