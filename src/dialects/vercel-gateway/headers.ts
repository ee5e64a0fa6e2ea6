// What other APIs have in the body or the path, the gateway takes in headers.
import type { Request } from '../../core/exchange.js';
import { at } from '../../core/json.js';

/** For a language model, and for any other kind. */
export const MODEL_HEADERS = ['ai-language-model-id', 'ai-model-id'];

export const specificationOf = ({ headers }: Request): string | undefined =>
  headers['ai-language-model-specification-version'];

/** Recordings of 0.1.0 lack the header. The SDK sends `includeRawChunks` only for a stream. */
export function isStream({ headers, body }: Request): boolean {
  const asked = headers['ai-language-model-streaming'];
  return asked ? asked === 'true' : at(body, 'includeRawChunks') !== undefined;
}
