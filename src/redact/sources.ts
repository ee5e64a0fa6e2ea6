import { existsSync } from 'node:fs';
import path from 'node:path';
import { unescape as decodePercents } from 'node:querystring';
import type { Environment } from '../core/exchange.js';
import { at, isObject, type Json, listAt } from '../core/json.js';
import { isExampleKey } from './example-keys.js';
import { meaningOf } from './label-names.js';
import { isSecretVariable, isSurelySecret, mayNameAThing } from './names.js';
import { isGenerated, looksRandom, readsAsName } from './randomness.js';
import { findShapes, isCredentialParameter, longRuns, SHORTEST_SECRET } from './shapes.js';

/** The password and the keys in a URL, as written and as a server gets them. */
function secretsInUrl(url: string): string[] {
  const [, user = '', password = '', query = ''] =
    /^[\w+:]+:\/\/(?:([^/:@]*)(?::([^/]*))?@)?[^?]*\??([^#]*)/.exec(url) ?? [];
  const keys = [...new URLSearchParams(query)].filter(([name, value]) => isCredentialParameter(name, value, false));
  // With no password, as in a git remote or a Sentry DSN, a user name that is no word is the token.
  const login = password || (user.length >= 20 && looksRandom(user) ? user : '');
  return [...new Set([login, decodePercents(login), ...keys.map(([, value]) => value)])].filter(Boolean);
}

/** A file that holds the secret. Base64 may begin with a slash too. */
const isPath = (value: string): boolean =>
  /^(?:~|\.\.?)\/|^[\w./-]+\.(?:json|pem|p12)$/.test(value) || (path.isAbsolute(value) && existsSync(value));

function holdsSecret(name: string, value: string): boolean {
  if (!isSecretVariable(name) || isPath(value)) return false;
  if (isSurelySecret(name)) return true;
  // As in `MAX_TOKENS=4096`.
  const isNumber = value.length < SHORTEST_SECRET && !/[a-z]/i.test(value);
  return mayNameAThing(name) ? isGenerated(value) : !readsAsName(value) && !isNumber;
}

/** The secrets among variables, as [name, value]. */
export function secretsInVariables(variables: Environment): [string, string][] {
  return Object.entries(variables).flatMap(([name, raw = '']): [string, string][] => {
    const value = raw.trim();
    const secrets = secretsInUrl(value);
    if (!secrets.length && holdsSecret(name, value)) {
      secrets.push(value);
      // A list of keys, or a key behind its scheme.
      if (/^[^\n{]+[,; ]/.test(value))
        secrets.push(...value.split(/[,; ]+/).filter((each) => each.length >= SHORTEST_SECRET && looksRandom(each)));
      // A login.
      secrets.push(...(/^[\w.@-]+:([^\s/]+)$/.exec(value)?.slice(1).filter(isGenerated) ?? []));
    }
    // A connection string, or a list of headers. A key with a shape is found without being known.
    for (const { kind, start, end } of findShapes(value, longRuns(value)))
      if (kind !== 'key' && kind !== 'private_key') secrets.push(value.slice(start, end));
    return [...new Set(secrets)].filter((secret) => secret && !isExampleKey(secret)).map((secret) => [name, secret]);
  });
}

const CREDENTIAL_HEADER = /(?:^|[-_])(?:auth|authorization|cookie|token|secret|password|credentials?)(?:[-_]|$)|key$/i;
const KEY_OF_SOMETHING_ELSE = /(?:idempoten\w+|websocket|cache|routing|partition|affinity|session|public)[-_]key$/i;
/** A model's tokens, a place in a list, and CORS's flag. */
const NO_CREDENTIAL =
  /token[-_](?:count|len|length|usage|limit)$|(?:per|page|next|continuation)[-_]token$|^access-control-allow-credentials$/i;

/** As in `x-metabase-session`. One that ends in `session-id` groups requests, and opens nothing. */
const SESSION_HEADER = /^x-(?:.+-)?session$/i;

/** Object stores give back what the user filed with an object under such names, as in `x-amz-meta-project`. */
export const isMetadataHeader = (name: string): boolean => /^x-[a-z]+-meta-/i.test(name);

export function isCredentialHeader(name: string): boolean {
  if (isMetadataHeader(name)) return meaningOf(name.replace(/^.*?-meta-/i, '')) === 'secret';
  if (SESSION_HEADER.test(name)) return true;
  return CREDENTIAL_HEADER.test(name) && !KEY_OF_SOMETHING_ELSE.test(name) && !NO_CREDENTIAL.test(name);
}

/** Cloudflare sets these anew on each reply. They open no account, and no body quotes them. */
const EDGE_COOKIE = /^(?:__cf_bm|_cfuvid)$/;
const LOGIN_COOKIE = /(?:sess(?:ion)?|auth|login|jwt)(?:[_.-]?id)?$|sid$/i;
const ID_COOKIE = /[_.-](?:id|ID)$|[a-z]Id$/;

/** A cookie may as well hold a preference or an id. It is a secret if its name says so, or if it looks generated. */
function secretsInCookie(pair: string): string[] {
  const sign = pair.indexOf('=');
  const name = pair.slice(0, Math.max(0, sign)).trim();
  const value = pair.slice(sign + 1).replace(/^\s*"?|"?\s*$/g, '');
  if (LOGIN_COOKIE.test(name) || meaningOf(name) === 'secret') return [value];
  if (EDGE_COOKIE.test(name) || ID_COOKIE.test(name)) return [];
  const stretches = decodePercents(value).match(/[\w+/=-]{12,}/g) ?? [];
  return stretches.some((each) => isGenerated(each) && !/^\d{4}-\d\d-\d\dT/.test(each)) ? [value] : [];
}

/** The secrets in the value of a credential header. */
export function secretsInHeader(name: string, value: string): string[] {
  if (name.endsWith('cookie')) {
    const pairs = value.split(';').slice(0, name === 'cookie' ? undefined : 1);
    return pairs.flatMap(secretsInCookie);
  }
  if (SESSION_HEADER.test(name)) return isGenerated(value) ? [value] : [];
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
  // An Anthropic batch holds whole requests.
  for (const [index, item] of listAt(body, 'requests').entries()) {
    for (const place of credentialPlaces(at(item, 'params') ?? null))
      places.push(['requests', index, 'params', ...place]);
  }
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
