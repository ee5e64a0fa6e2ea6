import type { Reply, Request } from '../core/exchange.js';
import { WeakCache } from '../core/weak-cache.js';
import { countsTokens, dialectOf } from '../dialects/choose.js';
import { previousAnswerOf } from '../dialects/kept-state.js';
import { chance } from './chance.js';
import { RequestFacts } from './conditions.js';
import { FAULTS, type Fault } from './faults.js';
import { Limiter } from './limits.js';
import { canRender, renderEmbeddings, renderReply } from './render/index.js';
import type { CheckedRule, CheckedScript, Script } from './script.js';
import type { ScriptedReply } from './scripted-reply.js';

/** A rule that applies to a request. */
export interface RuleMatch {
  index: number;
  reply?: Reply;
  fault?: Fault;
  /** Counts one use of the rule, and applies its `setState`. */
  use(): void;
}

/** What is worked out once for a request, however many rules look at it. */
export interface ScriptedRequest {
  facts: RequestFacts;
  /** What rules have rendered for this very request. */
  rendered: Map<ScriptedReply | CheckedRule, Reply | undefined>;
}

/** How far a take has come in its script, as JSON. */
export interface ScriptProgress {
  state: string;
  counts: number[];
  draws: number[];
  turns: [string | undefined, number][];
}

const MOST_RESPONSES = 10_000;
const scriptedRequests = new WeakCache<Request, ScriptedRequest>();

/** Where one take is in a script: its named state, and how often each rule has applied. */
export class ScriptState {
  readonly data: Script;
  readonly limiter?: Limiter;
  state: string;
  #counts: number[] = [];
  #draws: number[] = [];
  /** The turn of each scripted response, for a client that sends only its id and not the history. */
  #turns = new Map<string | undefined, number>();

  constructor(readonly script: CheckedScript) {
    this.data = script.data;
    this.state = script.firstState;
    this.limiter = script.data.limits && new Limiter(script.data.limits);
  }

  get progress(): ScriptProgress {
    return { state: this.state, counts: [...this.#counts], draws: [...this.#draws], turns: [...this.#turns] };
  }

  set progress({ state, counts, draws, turns }: ScriptProgress) {
    [this.state, this.#counts, this.#draws, this.#turns] = [state, counts, draws, new Map(turns)];
    for (const [index, rule] of this.script.rules.entries()) rule.hasApplied ||= !!counts[index];
  }

  /** `turnOf` counts the model's turns in the request's own history. */
  read(request: Request, turnOf: () => number): ScriptedRequest {
    const previous = previousAnswerOf(request);
    const make = (): ScriptedRequest => ({
      facts: new RequestFacts(request, turnOf() + (previous ? (this.#turns.get(previous) ?? 1) : 0)),
      rendered: new Map(),
    });
    return previous ? make() : scriptedRequests.get(request, make);
  }

  /** The first rule after `after` that applies. With `repliesOnly`, faults are passed over. */
  nextRule(scripted: ScriptedRequest, after = -1, repliesOnly = false): RuleMatch | undefined {
    const { rules } = this.script;
    const { facts } = scripted;
    for (let index = after + 1; index < rules.length; index++) {
      const rule = rules[index] as CheckedRule;
      const { when, fault, probability } = rule;
      const count = this.#counts[index] ?? 0;
      if (count >= rule.most || (repliesOnly && fault) || (when.state !== undefined && when.state !== this.state))
        continue;
      if (!facts.fits(rule)) continue;
      // Any rule with a reply answers a token count, and is not used up by it.
      const isCounting = countsTokens(facts.request);
      if (fault && (isCounting || (FAULTS[fault.type].isMistake && !canRender(facts.request)))) continue;
      const reply = this.#render(scripted, rule, count);
      if (!reply && (rule.replies.length || rule.embeddings)) continue;
      if (isCounting) return { index, reply, use() {} };
      if (probability === undefined || this.#draw(index) < probability)
        return { index, reply, fault, use: () => this.#use(index, facts, reply) };
    }
    return undefined;
  }

  #draw(index: number): number {
    this.#draws[index] = (this.#draws[index] ?? 0) + 1;
    return chance(this.data.seed ?? 1, index, this.#draws[index]);
  }

  #render(
    { facts: { request, turn }, rendered }: ScriptedRequest,
    rule: CheckedRule,
    count: number,
  ): Reply | undefined {
    const { replies, embeddings } = rule;
    const written = replies[count % replies.length];
    if (!written && !embeddings) return undefined;
    const key = written ?? rule;
    if (!rendered.has(key)) {
      if (rendered.size > 16) rendered.clear();
      rendered.set(
        key,
        written ? renderReply(written, request, turn) : renderEmbeddings(request, Object(embeddings).dimensions),
      );
    }
    return rendered.get(key);
  }

  #use(index: number, { request, turn }: RequestFacts, reply?: Reply): void {
    const rule = this.script.rules[index] as CheckedRule;
    rule.hasApplied = true;
    this.#counts[index] = (this.#counts[index] ?? 0) + 1;
    this.state = rule.setState ?? this.state;
    if (dialectOf(request).storesAnswers && this.#turns.size < MOST_RESPONSES)
      this.#turns.set(/"id":"([^"]+)"/.exec(reply?.frames[0] ?? '')?.[1], turn);
  }
}
