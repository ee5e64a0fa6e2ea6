import { hash, randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { isObject, type Json, type JsonObject, listAt, textAt } from '../../core/json.js';
import type { ScriptedOAuth } from '../../script/mcp-server.js';
import { isLoopback } from '../../upstream/endpoint.js';

export const AUTH_METHODS = ['none', 'client_secret_basic', 'client_secret_post'];
const CODE_LIFE_MS = 600_000;
const KEPT = { max: 10_000 };

/** An error with one of the codes that OAuth defines. */
export class OAuthRefusal extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly status = 400,
  ) {
    super(message);
  }

  get fields(): Record<string, string> {
    return { error: this.code, error_description: this.message };
  }
}

interface Grant {
  client: string;
  scopes: string[];
  /** The audience. */
  resource: string;
}

export interface IssuedToken extends Grant {
  expiresAt: number;
  callsLeft: number;
}

const newSecret = (): string => randomBytes(24).toString('base64url');
const scopesIn = (form: URLSearchParams): string[] | undefined => form.get('scope')?.match(/\S+/g) ?? undefined;

/** A native client may listen on another port each time (RFC 8252). */
function withoutLoopbackPort(uri: string): string {
  const url = URL.canParse(uri) ? new URL(uri) : undefined;
  if (!url || !isLoopback(url.hostname)) return uri;
  url.port = '';
  return url.href;
}

/** Clients name a server with or without the endings that its URL may have. */
function checkResource(form: URLSearchParams, resource: string): void {
  const asked = form.get('resource');
  if (asked?.replace(/\/$/, '') === resource || ['/mcp', '/sse'].some((end) => asked === resource + end)) return;
  throw new OAuthRefusal('invalid_target', `The resource parameter must be ${resource}.`);
}

/** The authorization server of one MCP server in one take. Its user agrees at once, so no browser is needed. */
export class OAuthIssuer {
  readonly tokens = new LRUCache<string, IssuedToken>(KEPT);
  readonly #clients = new LRUCache<string, { redirects: string[]; secret?: string }>(KEPT);
  readonly #codes = new LRUCache<string, Grant & { challenge: string; redirect: string; expiresAt: number }>(KEPT);
  readonly #refreshable = new LRUCache<string, Grant>(KEPT);

  constructor(private readonly settings: ScriptedOAuth) {}

  get scopes(): string[] {
    const { scopes = [], toolScopes = {}, grant = [] } = this.settings;
    return [...new Set([...scopes, ...Object.values(toolScopes).flat(), ...grant])];
  }

  register(metadata: Json | undefined): JsonObject {
    const method = textAt(metadata, 'token_endpoint_auth_method') ?? 'client_secret_basic';
    if (!isObject(metadata) || !AUTH_METHODS.includes(method)) {
      const message = `Send a JSON object whose token_endpoint_auth_method is one of ${AUTH_METHODS.join(', ')}.`;
      throw new OAuthRefusal('invalid_client_metadata', message);
    }
    const redirects = listAt(metadata, 'redirect_uris').map(String);
    if (!redirects.length || !redirects.every((uri) => URL.canParse(uri) && !uri.includes('#')))
      throw new OAuthRefusal('invalid_redirect_uri', 'redirect_uris must list whole URLs with no fragment.');
    const [id, secret] = [newSecret(), method === 'none' ? undefined : newSecret()];
    this.#clients.set(id, { redirects, secret });
    const own = { client_id: id, token_endpoint_auth_method: method };
    return { ...metadata, ...own, ...(secret && { client_secret: secret, client_secret_expires_at: 0 }) };
  }

  /** Where the user is sent back to. It throws only if that place is not the client's own. */
  authorize(query: URLSearchParams, resource: string, issuer: string): URL {
    const { redirects } = this.#clients.get(query.get('client_id') ?? '') ?? {};
    if (!redirects) throw new OAuthRefusal('invalid_client', 'This client_id is not registered in this take.');
    const redirect = query.get('redirect_uri') ?? (redirects.length === 1 ? (redirects[0] as string) : '');
    if (!redirects.map(withoutLoopbackPort).includes(withoutLoopbackPort(redirect)))
      throw new OAuthRefusal('invalid_request', 'The client has not registered this redirect_uri.');
    let fields: Record<string, string>;
    try {
      fields = { code: this.#code(query, resource, redirect) };
    } catch (error) {
      if (!(error instanceof OAuthRefusal)) throw error;
      fields = error.fields;
    }
    const url = new URL(redirect);
    for (const [name, value] of Object.entries({ ...fields, state: query.get('state'), iss: issuer }))
      if (value !== null) url.searchParams.set(name, value);
    return url;
  }

  token(form: URLSearchParams, authorization = ''): JsonObject {
    const { expiresIn = 3600, expireAfterCalls = Number.POSITIVE_INFINITY, refresh = true } = this.settings;
    const client = this.#authenticate(form, authorization);
    const type = form.get('grant_type');
    if (type !== 'authorization_code' && type !== 'refresh_token')
      throw new OAuthRefusal('unsupported_grant_type', 'grant_type must be authorization_code or refresh_token.');
    const grant = type === 'authorization_code' ? this.#redeem(form, client) : this.#refresh(form, client);
    const scopes = (type === 'refresh_token' && scopesIn(form)) || grant.scopes;
    const [access, next] = [newSecret(), newSecret()];
    this.tokens.set(access, {
      ...grant,
      scopes,
      expiresAt: Date.now() + expiresIn * 1000,
      callsLeft: expireAfterCalls,
    });
    if (refresh) this.#refreshable.set(next, grant);
    return {
      access_token: access,
      token_type: 'Bearer',
      expires_in: expiresIn,
      ...(scopes.length && { scope: scopes.join(' ') }),
      ...(refresh && { refresh_token: next }),
    };
  }

  #code(query: URLSearchParams, resource: string, redirect: string): string {
    const { deny, grant, scopes: least = [] } = this.settings;
    const challenge = query.get('code_challenge') ?? '';
    if (query.get('response_type') !== 'code')
      throw new OAuthRefusal('unsupported_response_type', 'response_type must be code.');
    if (query.get('code_challenge_method') !== 'S256' || !/^[\w-]{43}$/.test(challenge))
      throw new OAuthRefusal('invalid_request', 'A code_challenge with the code_challenge_method S256 is required.');
    checkResource(query, resource);
    if (deny) throw new OAuthRefusal('access_denied', 'The user did not agree.');
    // Scopes that the script does not know are left out, as RFC 6749 allows: a client may ask for `offline_access`.
    const scopes = (scopesIn(query) ?? least).filter((scope) => (grant ?? this.scopes).includes(scope));
    const [code, client] = [newSecret(), query.get('client_id') as string];
    this.#codes.set(code, { client, scopes, resource, challenge, redirect, expiresAt: Date.now() + CODE_LIFE_MS });
    return code;
  }

  #authenticate(form: URLSearchParams, authorization: string): string {
    const basic = /^Basic +(\S+)$/i.exec(authorization)?.[1];
    const [id, secret] = basic
      ? Buffer.from(basic, 'base64').toString().split(':')
      : [form.get('client_id'), form.get('client_secret')];
    const client = this.#clients.get(id ?? '');
    if (id && client && (!client.secret || client.secret === secret)) return id;
    throw new OAuthRefusal('invalid_client', 'The client is not registered in this take, or its secret is wrong.', 401);
  }

  #redeem(form: URLSearchParams, client: string): Grant {
    const code = form.get('code') ?? '';
    const grant = this.#codes.get(code);
    this.#codes.delete(code);
    if (grant?.client !== client || grant.expiresAt < Date.now())
      throw new OAuthRefusal('invalid_grant', 'The code is unknown, used or expired.');
    if (hash('sha256', form.get('code_verifier') ?? '', 'base64url') !== grant.challenge)
      throw new OAuthRefusal('invalid_grant', 'The code_verifier does not fit the code_challenge.');
    if ((form.get('redirect_uri') ?? grant.redirect) !== grant.redirect)
      throw new OAuthRefusal('invalid_grant', 'The redirect_uri is not the one that the code was sent to.');
    checkResource(form, grant.resource);
    return grant;
  }

  #refresh(form: URLSearchParams, client: string): Grant {
    const token = form.get('refresh_token') ?? '';
    const grant = this.#refreshable.get(token);
    if (grant?.client !== client) throw new OAuthRefusal('invalid_grant', 'The refresh token is unknown or used.');
    if (form.has('resource')) checkResource(form, grant.resource);
    if (scopesIn(form)?.some((scope) => !grant.scopes.includes(scope)))
      throw new OAuthRefusal('invalid_scope', 'A refresh cannot add a scope.');
    this.#refreshable.delete(token);
    return grant;
  }
}
