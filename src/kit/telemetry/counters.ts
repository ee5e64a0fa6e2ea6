import { MCP, OUTCOMES, type Outcome, type Request } from '../../core/exchange.js';
import type { Usage } from '../../core/step.js';
import type { Redactor } from '../../redact/redactor.js';
import type { Meter } from '../../transports/meter.js';

/** The upper ends of the latency buckets, from a replay to a long generation. */
export const BUCKETS_MS = [1, 5, 25, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 300_000];

/** A client can make up any route, so only this many get a label beside the configured ones. */
const MOST_OTHER_ROUTES = 50;
/** No route's name starts with an underscore. */
const OVERFLOW = '_other';

/** The exchanges of one route that had one outcome. */
export class Series {
  count = 0;
  ms = 0;
  /** Not cumulative. What is slower than the last bucket is only in `count`. */
  readonly buckets = new Float64Array(BUCKETS_MS.length);
  readonly tokens: Usage = { input: 0, output: 0 };

  add(ms: number, usage?: Usage): void {
    let bucket = 0;
    while (ms > (BUCKETS_MS[bucket] ?? Infinity)) bucket++;
    if (bucket < BUCKETS_MS.length) (this.buckets[bucket] as number)++;
    this.count++;
    this.ms += Math.max(0, ms);
    if (usage) this.spend(usage);
  }

  spend(usage: Usage): void {
    this.tokens.input += Math.max(0, usage.input);
    this.tokens.output += Math.max(0, usage.output);
  }
}

/** Counts every exchange in plain numbers, so that a replay pays nothing for a library until somebody scrapes. */
export class Counters implements Meter {
  readonly routes = new Map<string, Record<Outcome, Series>>();
  readonly #configured: Set<string>;
  #others = 0;

  constructor(configured: string[]) {
    this.#configured = new Set(configured);
  }

  series({ method, route }: Pick<Request, 'method' | 'route'>, outcome: Outcome, redactor: Redactor): Series {
    const label = method === MCP ? `mcp/${route}` : route;
    return (this.routes.get(label) ?? this.#open(this.#admits(route, redactor) ? label : OVERFLOW))[outcome];
  }

  #admits(route: string, redactor: Redactor): boolean {
    if (this.#configured.has(route)) return true;
    if (this.#others >= MOST_OTHER_ROUTES || route.length > 64 || redactor.text(route) !== route) return false;
    this.#others++;
    return true;
  }

  #open(label: string): Record<Outcome, Series> {
    const fresh = (): unknown => Object.fromEntries(OUTCOMES.map((outcome) => [outcome, new Series()]));
    const all = this.routes.get(label) ?? (fresh() as Record<Outcome, Series>);
    this.routes.set(label, all);
    return all;
  }
}
