import { type ClientExchange, postThrough } from '../../../app/post-through.js';
import { RepriseError } from '../../../core/error.js';
import type { Environment } from '../../../core/exchange.js';
import type { Json } from '../../../core/json.js';
import type { Post } from '../../../core/post.js';
import type { Pace } from './pace.js';
import { troubleOf } from './trouble.js';

/** As `postThrough`, but a call that meets a temporary failure is tried again. */
export const pacedPost =
  (base: string, env: Environment, pace: Pace): Post =>
  (...call) =>
    pace.retry<Json>(async () => {
      let seen: ClientExchange | undefined;
      const see = (exchange: ClientExchange): void => {
        seen = exchange;
      };
      const [result] = await Promise.allSettled([postThrough(base, env, { see })(...call)]);
      const trouble = seen && troubleOf(seen);
      if (result.status === 'rejected') return { error: result.reason, trouble };
      // A provider may report its failure inside a 200.
      return trouble?.mayPass ? { error: new RepriseError('upstream_failed', trouble.message), trouble } : result;
    });
