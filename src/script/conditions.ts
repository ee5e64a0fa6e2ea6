import type { Request } from '../core/exchange.js';
import { at, isObject, type Json } from '../core/json.js';
import type { Step } from '../core/step.js';
import { dialectOf } from '../dialects/choose.js';
import { modelOf, stepsOf, toolName, toolsOf } from '../dialects/conversation.js';
import type { CheckedRule, PATTERNS } from './script.js';

type ConditionKey = (typeof PATTERNS)[number] | 'tools';

/** The last message that is no system prompt. The results of parallel calls count as one, even if each is a message. */
function newestSteps(request: Request): Step[] {
  const dialect = dialectOf(request);
  const body = (isObject(request.body) && dialect.plainBody?.(request.body)) || request.body;
  const messages: Json[] = dialect.fields.messages.flatMap((field) => at(body, field) ?? []);
  const newest: Step[] = [];
  for (let index = messages.length - 1; index >= 0; index--) {
    const steps = dialect.steps(messages[index] as Json).filter(({ kind }) => kind !== 'system');
    const areResults = [...steps, ...newest].every(({ kind }) => kind === 'result');
    if (newest.length && !areResults) break;
    newest.unshift(...steps);
    if (!areResults) break;
  }
  return newest;
}

const textsOf = (steps: Step[], wanted: Step['kind']): string[] =>
  steps.flatMap(({ kind, text }) => (kind === wanted ? text : []));
const joined = (texts: string[]): string[] => (texts.length ? [texts.join('\n')] : []);

/** For each condition, the texts of which one must match. */
const READERS: Record<ConditionKey, (request: Request) => string[]> = {
  user: (request) => joined(textsOf(newestSteps(request), 'user')),
  toolResult: (request) => textsOf(newestSteps(request), 'result'),
  tool(request) {
    const count = textsOf(newestSteps(request), 'result').length;
    const results = count ? stepsOf(request).filter(({ kind }) => kind === 'result') : [];
    return results.slice(-count).flatMap(({ name }) => name ?? []);
  },
  system: (request) => joined(textsOf(stepsOf(request), 'system')),
  model: (request) => [modelOf(request) ?? []].flat(),
  path: ({ path }) => [path],
  tools: (request) => toolsOf(request).flatMap((tool) => toolName(tool) ?? []),
};

/** A request as conditions see it. Each part is read when a rule first asks for it. */
export class RequestFacts {
  readonly #texts: Partial<Record<ConditionKey, string[]>> = {};

  constructor(
    readonly request: Request,
    readonly turn: number,
  ) {}

  fits({ when, patterns }: CheckedRule): boolean {
    for (const [key, pattern] of patterns) if (!this.#read(key).some((text) => pattern.test(text))) return false;
    const { route, tools, turn } = when;
    if (route !== undefined && route !== this.request.route) return false;
    if (tools !== undefined && ![tools].flat().every((name) => this.#read('tools').includes(name))) return false;
    if (typeof turn !== 'object') return turn === undefined || turn === this.turn;
    return this.turn >= (turn.min ?? 1) && this.turn <= (turn.max ?? this.turn);
  }

  #read(key: ConditionKey): string[] {
    this.#texts[key] ??= READERS[key](this.request);
    return this.#texts[key];
  }
}
