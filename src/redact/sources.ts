import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Environment } from '../core/exchange.js';
import { at, isObject, type Json, listAt } from '../core/json.js';

/** Shorter values could be ordinary words. */
export const SHORTEST_SECRET = 12;

const SECRET_NAME =
  /(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?)(?:S|_|$)|(?:^|_)(?:PAT|PASS|AUTH|COOKIE)(?:_|$)|_PWD$/i;
const NAMES_SOMETHING_ELSE =
  /_(?:FILE|PATH|DIR|SOCK|URL|URI|ENDPOINT|HOST|DOMAIN|NAME|TYPE|METHOD|MODE|PROVIDER|HEADER|PREFIX)$|PUBLIC_KEY/i;

/** The secrets among variables, as [name, value]. */
export function secretsInVariables(variables: Environment): [string, string][] {
  return Object.entries(variables).flatMap(([name, raw = '']): [string, string][] => {
    const value = raw.trim();
    const inUrl = /^[\w+]+:\/\/[^/:@]*:([^/@]+)@/.exec(value)?.[1];
    const isNamed = SECRET_NAME.test(name) && !NAMES_SOMETHING_ELSE.test(name);
    const secret = inUrl ?? (isNamed && !(path.isAbsolute(value) && existsSync(value)) ? value : '');
    return secret.length >= SHORTEST_SECRET ? [[name, secret]] : [];
  });
}

export const isCredentialHeader = (name: string): boolean =>
  /(?:^|-)(?:auth|authorization|cookie|token|secret|password)(?:-|$)|(?:api-?|subscription-|access-|functions-)key$/.test(
    name,
  );

/** The secrets in the value of a credential header. */
export function secretsInHeader(name: string, value: string): string[] {
  if (name.endsWith('cookie')) {
    const pairs = value.split(';').slice(0, name === 'cookie' ? undefined : 1);
    return pairs.map((pair) => pair.slice(pair.indexOf('=') + 1).trim());
  }
  // A SigV4 signature is new in every request and good for that one alone.
  if (value.startsWith('AWS4-')) return /Credential=(\w+)/.exec(value)?.slice(1) ?? [];
  const bare = value.replace(/^\w+ +/, '');
  return /^basic /i.test(value)
    ? [
        bare,
        Buffer.from(bare, 'base64')
          .toString()
          .replace(/^[^:]*:/, ''),
      ]
    : [bare];
}

/** Top-level fields of any request or reply that hold a credential. */
export const CREDENTIAL_FIELDS = ['api_key', 'apiKey', 'access_token', 'refresh_token', 'id_token', 'client_secret'];

/** The places in a request body that hold credentials for the provider to use on the client's behalf. */
export function credentialPlaces(body: Json): (string | number)[][] {
  const places: (string | number)[][] = [];
  if (!isObject(body)) return places;
  for (const field of CREDENTIAL_FIELDS) if (typeof body[field] === 'string') places.push([field]);
  for (const field of ['tools', 'mcp_servers', 'data_sources']) {
    for (const [index, item] of listAt(body, field).entries()) {
      if (!isObject(item)) continue;
      if (typeof item.authorization === 'string') places.push([field, index, 'authorization']);
      if (typeof item.authorization_token === 'string') places.push([field, index, 'authorization_token']);
      if (isObject(item.headers))
        for (const name of Object.keys(item.headers)) places.push([field, index, 'headers', name]);
      if (field === 'data_sources' && at(item, 'parameters', 'authentication', 'key')) {
        places.push([field, index, 'parameters', 'authentication', 'key']);
      }
    }
  }
  return places;
}
