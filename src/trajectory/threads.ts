import { addTo } from '../core/grouped.js';
import { sortedKeys } from '../core/json.js';
import { sharedStart } from '../core/shared-start.js';
import type { Step } from '../core/step.js';
import { parseArguments } from './arguments.js';

/** Where a request stands among those before it. */
interface ThreadPosition {
  conversation: number;
  /** The index of the turn whose reply it goes on from. */
  follows?: number;
  /** The steps that are not in that turn. */
  sent: Step[];
}

interface AnsweredTurn {
  index: number;
  conversation: number;
  history: number[];
  calls: Step[];
  /** True until a later turn continues it. */
  isLeaf: boolean;
}

/** A retry or a fork continues a turn that has been continued before. This many recent ones are tried. */
const FORKS = 8;

const isFromModel = (step: Step | undefined): boolean => step?.kind === 'assistant' || step?.kind === 'call';

/** For each key, whether it is in `history`. Each entry of `history` accounts for one key at most. */
function foundIn(history: readonly number[], keys: readonly number[]): boolean[] {
  // Most requests begin with the whole history, which then needs no counting.
  const same = sharedStart(history, keys);
  const left = new Map<number, number>();
  for (const key of history.slice(same)) left.set(key, (left.get(key) ?? 0) + 1);
  return keys.map((key, at) => {
    if (at < same) return true;
    const count = left.get(key) ?? 0;
    left.set(key, count - 1);
    return count > 0;
  });
}

/** Sorts requests into conversations, though these interleave, change their system prompt or trim their history. */
export class Threads {
  readonly #keys = new Map<string, number>();
  readonly #stepKeys = new WeakMap<Step, number>();
  readonly #callKeys = new Map<string, string>();
  readonly #turns = new Map<number, AnsweredTurn>();
  /** Turns by each step of their reply, and by the last step of their request. */
  readonly #byStep = new Map<number, AnsweredTurn[]>();
  #conversations = 0;

  /** `stored` is the turn that the request names, if the provider keeps the history. */
  add(index: number, steps: Step[], answer: Step[], stored?: number): ThreadPosition {
    const keys = steps.map((step) => this.#key(step));
    const named = this.#turns.get(stored ?? -1);
    const [parent, end] = named ? [named, steps.findIndex(({ kind }) => kind !== 'system')] : this.#parent(steps, keys);
    const isOld = foundIn(parent?.history ?? [], keys);
    const conversation = parent?.conversation ?? this.#conversations++;
    if (parent) this.#adoptIds(parent.calls, steps);
    if (answer.length) {
      const answerKeys = answer.map((step) => this.#key(step));
      const calls = answer.filter(({ kind }) => kind === 'call');
      const known = { index, conversation, history: [...keys, ...answerKeys], calls, isLeaf: true };
      this.#turns.set(index, known);
      for (const key of new Set([...keys.slice(-1), ...answerKeys])) addTo(this.#byStep, key, known);
      if (parent) parent.isLeaf = false;
    }
    return {
      conversation,
      follows: parent?.index,
      sent: steps.filter((_, at) => !isOld[at] || (end >= 0 && at >= end)),
    };
  }

  /** A client may give a call an id of its own, and its result then has that one. */
  #adoptIds(calls: Step[], steps: Step[]): void {
    const quoted = steps.filter(({ kind, id }) => kind === 'call' && id).slice(-calls.length);
    const unknown = quoted.filter(({ id }) => !calls.some((call) => call.id === id));
    for (const call of calls.filter((each) => !quoted.some(({ id }) => id === each.id))) {
      const at = unknown.findIndex((step) => this.#key(step) === this.#key(call));
      if (at >= 0) call.id = unknown.splice(at, 1)[0]?.id;
    }
  }

  #candidates(key = -1): AnsweredTurn[] {
    const kept = this.#byStep.get(key)?.filter(({ isLeaf }, at, all) => isLeaf || at >= all.length - FORKS);
    if (kept) this.#byStep.set(key, kept);
    return kept ?? [];
  }

  /** The turn whose reply is the latest that the request quotes, and where the quote ends. */
  #parent(steps: Step[], keys: number[]): [AnsweredTurn | undefined, number] {
    const start = steps.findIndex(({ kind }) => kind !== 'system');
    for (let at = steps.length - 1; at >= 0; at--) {
      if (!isFromModel(steps[at])) continue;
      // If the client has edited the reply, the step before it still identifies the turn.
      const candidates = [keys[at], isFromModel(steps[at - 1]) ? undefined : keys[at - 1]].flatMap((key) =>
        this.#candidates(key),
      );
      let [best, most]: [AnsweredTurn | undefined, number] = [undefined, 0];
      for (const known of candidates) {
        const shared = foundIn(known.history, keys).filter((isIn, i) => isIn && steps[i]?.kind !== 'system').length;
        const hasId = known.calls.some(({ id }) => id && id === steps[at]?.id);
        // One shared step is not enough: a prompt's examples may hold the same "Yes" as a reply.
        if (shared < 2 && !hasId && at > start && !known.history.includes(keys[at - 1] as number)) continue;
        const score = shared + (hasId ? 0.5 : 0) + (known.isLeaf ? 0.25 : 0) + 0.1 / known.history.length;
        if (score > most) [best, most] = [known, score];
      }
      if (best) return [best, at + 1];
    }
    return [undefined, 0];
  }

  #key(step: Step): number {
    const known = this.#stepKeys.get(step);
    if (known !== undefined) return known;
    const key = this.#newKey(step);
    this.#stepKeys.set(step, key);
    return key;
  }

  /** Clients print arguments anew, trim text and make up call ids when they send a reply back. */
  #newKey({ kind, name, id, text }: Step): number {
    let plain = kind === 'assistant' || kind === 'reasoning' ? text.replace(/\s+/g, '') : text;
    if (kind === 'call') {
      plain = this.#callKeys.get(text) ?? JSON.stringify(sortedKeys(parseArguments(text)));
      this.#callKeys.set(text, plain);
    }
    const label = kind === 'call' ? name : '';
    const key = `${kind}\0${kind === 'result' ? id : label}\0${plain}`;
    if (!this.#keys.has(key)) this.#keys.set(key, this.#keys.size);
    return this.#keys.get(key) as number;
  }
}
