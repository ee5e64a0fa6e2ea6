import type { Reply, Request } from '../core/exchange.js';
import { textAt } from '../core/json.js';
import { Notes } from '../core/notes.js';
import { countsTokens } from '../dialects/choose.js';
import { chance } from './chance.js';
import { Situation } from './conditions.js';
import { FAULTS, type Fault } from './faults.js';
import { Limiter } from './limits.js';
import { canRender, renderEmbeddings, renderReply } from './render/index.js';
import type { CheckedRule, CheckedScript, Script } from './script.js';
import type { ScriptedReply } from './scripted-reply.js';

/** A rule that applies to a request. */
export interface Cue {
  index: number;
  reply?: Reply;
  fault?: Fault;
  /** Counts it, and changes the state. */
  use(): void;
}

export interface Scene {
  situation: Situation;
  /** What rules have rendered for this very request. */
  rendered: Map<ScriptedReply | CheckedRule, Reply | undefined>;
}

/** How far a take has come in its script, as JSON. */
export interface Progress {
  state: string;
  counts: number[];
  draws: number[];
  turns: [string | undefined, number][];
}

const MOST_RESPONSES = 10_000;
const scenes = new Notes<Request, Scene>();

/** One take's pass through a script: its state, and how often each rule has applied. */
export class Performance {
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

  get progress(): Progress {
    return { state: this.state, counts: [...this.#counts], draws: [...this.#draws], turns: [...this.#turns] };
  }

  set progress({ state, counts, draws, turns }: Progress) {
    [this.state, this.#counts, this.#draws, this.#turns] = [state, counts, draws, new Map(turns)];
    for (const [index, rule] of this.script.rules.entries()) rule.hasApplied ||= !!counts[index];
  }

  /** `turnOf` counts the model's turns in the request's own history. */
  sceneOf(request: Request, turnOf: () => number): Scene {
    const previous = textAt(request.body, 'previous_response_id');
    const make = (): Scene => ({
      situation: new Situation(request, turnOf() + (previous ? (this.#turns.get(previous) ?? 1) : 0)),
      rendered: new Map(),
    });
    return previous ? make() : scenes.get(request, make);
  }

  /** The first rule after `after` that applies. With `repliesOnly`, faults are passed over. */
  cue(scene: Scene, after = -1, repliesOnly = false): Cue | undefined {
    const { rules } = this.script;
    const { situation } = scene;
    for (let index = after + 1; index < rules.length; index++) {
      const rule = rules[index] as CheckedRule;
      const { when, fault, probability } = rule;
      const count = this.#counts[index] ?? 0;
      if (count >= rule.most || (repliesOnly && fault) || (when.state !== undefined && when.state !== this.state))
        continue;
      if (!situation.fits(rule)) continue;
      // Counting tokens is answered from any reply, and is no turn of a sequence.
      const isCounting = countsTokens(situation.request);
      if (fault && (isCounting || (FAULTS[fault.type].isMistake && !canRender(situation.request)))) continue;
      const reply = this.#render(scene, rule, count);
      if (!reply && (rule.replies.length || rule.embeddings)) continue;
      if (isCounting) return { index, reply, use() {} };
      if (probability === undefined || this.#draw(index) < probability)
        return { index, reply, fault, use: () => this.#use(index, situation, reply) };
    }
    return undefined;
  }

  #draw(index: number): number {
    this.#draws[index] = (this.#draws[index] ?? 0) + 1;
    return chance(this.data.seed ?? 1, index, this.#draws[index]);
  }

  #render({ situation: { request, turn }, rendered }: Scene, rule: CheckedRule, count: number): Reply | undefined {
    const { replies, embeddings } = rule;
    const said = replies[count % replies.length];
    if (!said && !embeddings) return undefined;
    const key = said ?? rule;
    if (!rendered.has(key)) {
      if (rendered.size > 16) rendered.clear();
      rendered.set(
        key,
        said ? renderReply(said, request, turn) : renderEmbeddings(request, Object(embeddings).dimensions),
      );
    }
    return rendered.get(key);
  }

  #use(index: number, { request, turn }: Situation, reply?: Reply): void {
    const rule = this.script.rules[index] as CheckedRule;
    rule.hasApplied = true;
    this.#counts[index] = (this.#counts[index] ?? 0) + 1;
    this.state = rule.setState ?? this.state;
    if (request.path.endsWith('/responses') && this.#turns.size < MOST_RESPONSES)
      this.#turns.set(/"id":"([^"]+)"/.exec(reply?.frames[0] ?? '')?.[1], turn);
  }
}
