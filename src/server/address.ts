import type { IncomingHttpHeaders } from 'node:http';
import { RepriseError } from '../core/error.js';
import type { Address } from '../transports/address.js';
import { inferRoute } from '../upstream/routes.js';
import { wantsSocket } from './websocket-upgrade.js';

const PROXIED = /^(?:\/([ct])\/([^/?]+))?(\/([A-Za-z0-9][\w-]*)([/?].*)?)$/s;
const METADATA = /^\/\.well-known\/(oauth-(?:protected-resource|authorization-server))((?:\/[ct]\/[^/?]+)?\/mcp\/.*)$/s;

function decoded(name: string): string {
  try {
    return decodeURIComponent(name);
  } catch {
    throw new RepriseError(
      'bad_request',
      'The cassette name in the URL has a broken % escape. Write it with encodeURIComponent.',
    );
  }
}

/** A Microsoft Entra token names an Azure host in its `aud` claim. */
function isEntraToken(authorization: string): boolean {
  const claims = /^Bearer eyJ[\w-]+\.([\w-]+)\./.exec(authorization)?.[1] ?? '';
  return /"aud": ?"https:[\w./\\]+\.azure\./.test(Buffer.from(claims, 'base64url').toString());
}

/** A socket that cannot set headers has Azure's login in its query. */
const hasAzureLogin = (tail: string, { authorization, 'api-key': key }: IncomingHttpHeaders): boolean =>
  authorization ? isEntraToken(authorization) : !!key || /[?&](?:api-key|Authorization)=/.test(tail);

/**
 * If a call under `/openai` comes from `AzureOpenAI`, its path at Azure. That client's WebSockets send no user agent.
 */
function azurePath(tail: string, headers: IncomingHttpHeaders): string | undefined {
  // A socket that joins a call has no API version, and keeps its /v1.
  if (!/[?&]api-version=/.test(tail)) return hasAzureLogin(tail, headers) ? `/openai${tail}` : undefined;
  const agent = headers['user-agent'];
  const isAzure = tail.startsWith('/v1/deployments/') || agent?.includes('AzureOpenAI') || wantsSocket({ headers });
  return isAzure ? `/openai${tail.slice('/v1'.length)}` : undefined;
}

export function parseAddress(url: string, headers: IncomingHttpHeaders): Address {
  const [, wellKnown, of] = METADATA.exec(url) ?? [];
  if (of) return { ...parseAddress(of, headers), wellKnown };
  const [, scope, name, whole = '', first = '', tail = ''] = PROXIED.exec(url) ?? [];
  if (!first || ((first === 'c' || first === 't') && !scope)) {
    const forms = '/ROUTE/…, /c/CASSETTE/ROUTE/… or /t/TAKE/ROUTE/…, as in /openai/v1/chat/completions';
    throw new RepriseError('not_found', `Nothing is served at this URL. Proxied URLs are ${forms}.`);
  }
  const cassette = scope === 'c' ? decoded(name as string) : undefined;
  const [take, base] = [scope === 't' ? name : undefined, scope ? `/${scope}/${name}` : ''];
  if (first === 'mcp') {
    const [, route, rest = ''] = /^\/([A-Za-z0-9][\w-]*)([/?].*)?$/s.exec(tail) ?? [];
    if (!route)
      throw new RepriseError('not_found', 'An MCP server is at /mcp/NAME, with a name of letters, digits, - and _.');
    return { cassette, take, route, rest, prefix: `${base}/mcp/${route}`, isMcp: true, isFixed: !rest };
  }
  // JavaScript's AzureOpenAI prefers OPENAI_BASE_URL to its own variable. Its calls, and its key, are not for OpenAI.
  if (first === 'openai' && /^\/v1\/(?:.*[?&]api-version=|realtime\?)/.test(tail)) {
    const atAzure = azurePath(tail, headers);
    const [route, rest] = atAzure ? ['azure', atAzure] : [first, tail];
    return { cassette, take, route, rest, prefix: `${base}/${route}`, isFixed: false };
  }
  const isInferred =
    /^v1(?:alpha|beta)?\d*$/.test(first) || (/^(?:up|down)load$/.test(first) && tail.startsWith('/v1'));
  const route = isInferred ? inferRoute(whole, (header) => header in headers) : first;
  return { cassette, take, route, rest: isInferred ? whole : tail, prefix: `${base}/${route}`, isFixed: !isInferred };
}
