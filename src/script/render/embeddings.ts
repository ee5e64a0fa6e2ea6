import type { Reply, Request } from '../../core/exchange.js';
import { APIS } from '../../dialects/apis.js';
import type { VectorMaker } from '../../dialects/scripting/embeddings.js';
import { whole } from '../../dialects/scripting/frames.js';
import { modelNameOf } from './draft.js';
import { vectorOf } from './vectors.js';

const MOST_DIMENSIONS = 16_384;
const WRITERS = APIS.flatMap(({ scripted }) => scripted.embeddings ?? []);

/** Undefined unless the request asks for embeddings. A size in the request overrides `dimensions`. */
export function renderEmbeddings(request: Request, dimensions?: number): Reply | undefined {
  if (request.form !== 'json' || !/embed/i.test(request.path)) return undefined;
  const write = WRITERS.findLast(([pattern]) => pattern.test(request.path))?.[1];
  const embed: VectorMaker = (text, asked, usual) => {
    const size = typeof asked === 'number' && asked >= 1 ? Math.floor(asked) : (dimensions ?? usual);
    // Nine digits are enough for a 32-bit float.
    return Array.from(vectorOf(text, Math.min(size, MOST_DIMENSIONS)), (value) => Math.round(value * 1e9) / 1e9);
  };
  return write && whole(write(request.body, embed, modelNameOf(request), request.route));
}
