import type { Request, ToldResult } from '../../core/exchange.js';
import { resultsOf } from '../../dialects/conversation.js';
import { withParsedBody } from '../../trajectory/model-api.js';

/**
 * A key for each tool result of a request, which stays the same as the history grows. Gemini's and Ollama's results
 * may have no id, and some servers call every call `call_0`, so equal ones are numbered.
 */
function keysOf(request: Request): string[] {
  const counts = new Map<string, number>();
  return resultsOf(withParsedBody(request)).map(({ id, name, text }) => {
    const key = id || `${name} ${text}`;
    counts.set(key, (counts.get(key) ?? 0) + 1);
    return `${counts.get(key)} ${key}`;
  });
}

/** The texts that stand for tool results. The agent sends its real results again in every later request. */
export class Substitutes {
  readonly #texts = new Map<string | undefined, string>();

  /** `told` is for the request `first`, which was recorded as `recorded`. */
  constructor(told: readonly ToldResult[], recorded: Request, first: Request) {
    const keys = keysOf(first);
    // A changed agent may send more or less history, so the results are counted from the end.
    const shift = keys.length - keysOf(recorded).length;
    for (const { result, text } of told) this.#texts.set(keys[result + shift], text);
  }

  in(request: Request): ToldResult[] {
    if (!this.#texts.size) return [];
    return keysOf(request).flatMap((key, result) => {
      const text = this.#texts.get(key);
      return text === undefined ? [] : { result, text };
    });
  }
}
