import type { ServerResponse } from 'node:http';
import { withoutQuery } from '../core/query.js';
import { DUMMY_TOKEN } from '../upstream/routes.js';

const ANSWERS: [RegExp, object][] = [
  [/^\/(?:computeMetadata\/v1\/instance\/?)?$/, {}],
  [/\/service-accounts\/[^/]+\/$/, { email: 'default', scopes: [], aliases: ['default'] }],
  [/\/service-accounts\/[^/]+\/token$/, DUMMY_TOKEN],
];

/**
 * Google's SDKs need a token before any call to Vertex AI, and ask a metadata server as a last resort. This acts as
 * one, and hands out a dummy token.
 */
export function sendGoogleToken(url: string, response: ServerResponse): void {
  const answer = ANSWERS.find(([pattern]) => pattern.test(withoutQuery(url)))?.[1];
  response
    .writeHead(answer ? 200 : 404, { 'content-type': 'application/json', 'metadata-flavor': 'Google' })
    .end(JSON.stringify(answer ?? {}));
}
