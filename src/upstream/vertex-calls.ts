// Given a base URL, Google's Go and Python SDKs drop the project, the location and the login that variables give them.
// Python's also takes Gemini's base URL for Vertex AI's. This puts back what they would have sent to Google.
import type { IncomingHttpHeaders } from 'node:http';
import type { Environment } from '../core/exchange.js';

/** A symbol, so that no client can send it. */
const LOST_LOGIN = Symbol('the client sent no login for Vertex AI');
type MarkedHeaders = IncomingHttpHeaders & { [LOST_LOGIN]?: true };

/** Gemini has no version "v1beta1", and no such paths. */
const VERTEX_PATH = /^\/(?:v1beta1|v1\w*\/(?:projects|publishers))\//;
const VERSIONED = /^(\/v1\w*)(\/.*)$/s;

export const hasLostLogin = (headers: MarkedHeaders): boolean => !!headers[LOST_LOGIN];

/** The call as the SDK would have made it with no base URL. It notes in `headers` if the call needs our login. */
export function restoreVertexCall(
  { route, rest }: { route: string; rest: string },
  { method, headers }: { method?: string; headers: MarkedHeaders },
  env: Environment,
): { route: string; rest: string } | undefined {
  if (route !== 'vertex' && !(route === 'gemini' && VERTEX_PATH.test(rest))) return undefined;
  const [, version, path = ''] = VERSIONED.exec(rest) ?? [];
  const project = env.GOOGLE_CLOUD_PROJECT?.trim();
  // With an API key, a path has no project: that is Vertex AI's express mode.
  const hasKey = headers['x-goog-api-key'] || /[?&]key=/.test(rest);
  if (!version || !project || hasKey || path.startsWith('/projects/')) return { route: 'vertex', rest };
  if (!headers.authorization) headers[LOST_LOGIN] = true;
  // Google's own models belong to no project.
  if (method === 'GET' && path.startsWith('/publishers/')) return { route: 'vertex', rest };
  const location = (env.GOOGLE_CLOUD_LOCATION || env.GOOGLE_CLOUD_REGION || 'global').trim();
  return { route: 'vertex', rest: `${version}/projects/${encodeURI(project)}/locations/${encodeURI(location)}${path}` };
}
