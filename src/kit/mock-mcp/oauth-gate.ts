import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { type Json, type JsonObject, tryParse } from '../../core/json.js';
import { splitQuery } from '../../core/query.js';
import { methodOf, subjectOf } from '../../dialects/mcp.js';
import type { ScriptedOAuth } from '../../script/mcp-server.js';
import type { Address } from '../../transports/address.js';
import { receive } from '../../transports/http/body.js';
import type { Pass, SignIn } from '../../transports/mcp/scripting.js';
import type { ReplySink } from '../../wire/reply-sink.js';
import { AUTH_METHODS, type IssuedToken, OAuthIssuer, OAuthRefusal } from './oauth-issuer.js';

const LARGEST_FORM = 1 << 20;

function send(response: ReplySink, status: number, body: JsonObject, more?: OutgoingHttpHeaders): void {
  const headers = { 'content-type': 'application/json', 'cache-control': 'no-store', 'x-reprise': 'faked', ...more };
  response.writeHead(status, headers).end(JSON.stringify(body));
}

function orRefuse(response: ReplySink, answer: () => void): void {
  try {
    answer();
  } catch (error) {
    if (!(error instanceof OAuthRefusal)) throw error;
    send(
      response,
      error.status,
      error.fields,
      error.status === 401 ? { 'www-authenticate': 'Basic realm="oauth"' } : {},
    );
  }
}

/** `body` is one message or a batch. */
function toolsCalledIn(body: Json = null): string[] {
  const calls = [body].flat().filter((message) => methodOf(message) === 'tools/call');
  return calls.flatMap((call) => subjectOf(call) || []);
}

/** Puts a local OAuth 2.1 flow in front of one MCP server of one take. */
export class OAuthGate implements SignIn {
  readonly #issuer: OAuthIssuer;

  constructor(
    private readonly settings: ScriptedOAuth,
    private readonly onChallenge: () => void,
  ) {
    this.#issuer = new OAuthIssuer(settings);
  }

  /** Answers for the metadata and the authorization server. Returns false for any other URL. */
  serves({ prefix, rest, wellKnown }: Address, request: IncomingMessage, response: ReplySink): boolean {
    const resource = `http://${request.headers.host}${prefix}`;
    const issuer = `${resource}/oauth`;
    const [path, query] = splitQuery(rest);
    const asked = `${request.method} ${wellKnown ?? ''}${path}`;
    if (wellKnown === 'oauth-protected-resource') {
      const { scopes } = this.settings;
      const metadata = { resource, authorization_servers: [issuer], bearer_methods_supported: ['header'] };
      send(response, 200, { ...metadata, ...(scopes?.length && { scopes_supported: scopes }) });
    } else if (asked === 'GET oauth-authorization-server/oauth') send(response, 200, this.#metadata(issuer));
    else if (asked === 'GET /oauth/authorize') {
      orRefuse(response, () => {
        const { href } = this.#issuer.authorize(new URLSearchParams(query), resource, issuer);
        send(response, 302, {}, { location: href });
      });
    } else if (asked === 'POST /oauth/register' || asked === 'POST /oauth/token') {
      receive(request, LARGEST_FORM, (fault, _, content) =>
        orRefuse(response, () => {
          if (fault) throw new OAuthRefusal('invalid_request', 'The body is too large or cannot be read.');
          const text = content.joined().toString();
          if (path === '/oauth/register') send(response, 201, this.#issuer.register(tryParse(text)));
          else send(response, 200, this.#issuer.token(new URLSearchParams(text), request.headers.authorization));
        }),
      );
    } else return false;
    return true;
  }

  /** Checks a request's token, and answers if it will not do. The function that it returns checks the scopes of each message. */
  admit({ prefix }: Address, { headers }: IncomingMessage, response: ReplySink): Pass | undefined {
    const origin = `http://${headers.host}`;
    const bearer = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
    const token = bearer ? this.#issuer.tokens.get(bearer) : undefined;
    // The token is ours alone, and must not go on to a live server.
    delete headers.authorization;
    const challenge = (status: number, fields: Record<string, string>, needed: string[]): false => {
      const scope = [...new Set([...(token?.scopes ?? []), ...needed])].join(' ');
      const metadata = `${origin}/.well-known/oauth-protected-resource${prefix}`;
      const pairs = Object.entries({ ...fields, ...(scope && { scope }), resource_metadata: metadata });
      const header = `Bearer ${pairs.map(([name, value]) => `${name}="${value}"`).join(', ')}`;
      send(response, status, { error: 'unauthorized', ...fields }, { 'www-authenticate': header });
      this.onChallenge();
      return false;
    };
    const check = (tools: string[]): boolean => {
      const needed = this.#scopesFor(tools);
      const flaw = flawOf(token, origin + prefix, tools.length);
      if (!token || flaw)
        return challenge(
          401,
          bearer ? { error: 'invalid_token', error_description: `The token ${flaw}.` } : {},
          needed,
        );
      const missing = needed.filter((scope) => !token.scopes.includes(scope));
      if (missing.length) {
        const fields = { error: 'insufficient_scope', error_description: `The token lacks ${missing.join(', ')}.` };
        return challenge(403, fields, needed);
      }
      token.callsLeft -= tools.length;
      return true;
    };
    if (!check([])) return undefined;
    return (message) => check(toolsCalledIn(message));
  }

  #scopesFor(tools: string[]): string[] {
    const { scopes = [], toolScopes = {} } = this.settings;
    return [...scopes, ...tools.flatMap((tool) => (Object.hasOwn(toolScopes, tool) && toolScopes[tool]) || [])];
  }

  #metadata(issuer: string): JsonObject {
    return {
      issuer,
      authorization_endpoint: `${issuer}/authorize`,
      token_endpoint: `${issuer}/token`,
      registration_endpoint: `${issuer}/register`,
      scopes_supported: this.#issuer.scopes,
      response_types_supported: ['code'],
      grant_types_supported: ['authorization_code', ...(this.settings.refresh === false ? [] : ['refresh_token'])],
      token_endpoint_auth_methods_supported: AUTH_METHODS,
      code_challenge_methods_supported: ['S256'],
      authorization_response_iss_parameter_supported: true,
    };
  }
}

/** A token that has had its calls expires at the next one, so that streams and lists in between cannot race for it. */
function flawOf(token: IssuedToken | undefined, resource: string, calls: number): string | undefined {
  if (token?.resource !== resource) return 'was not issued for this server';
  if (calls && token.callsLeft <= 0) token.expiresAt = 0;
  return token.expiresAt <= Date.now() ? 'has expired' : undefined;
}
