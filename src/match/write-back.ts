import { applyEdits, disjoint, type Edit } from '../core/edit.js';
import type { Reply } from '../core/exchange.js';
import { at, type Json, mapChildren } from '../core/json.js';
import { isGeneration } from '../dialects/choose.js';
import { eventsOf } from '../wire/event.js';
import { HEADER_VALUE } from '../wire/headers.js';
import { replaceScalar } from '../wire/json-literals.js';
import { stringifyExactly } from '../wire/json-number.js';
import { ReplyText, type TextKind } from '../wire/reply-text.js';
import { type ArgumentValues, withArguments } from './bound-arguments.js';
import type { Scan } from './fingerprint.js';
import type { Pairing } from './pairing.js';
import { pairedValues, type Replacer, type ReplyContext } from './replacers.js';
import { type RecordedExchange, ReplyValues } from './reply-values.js';
import { SLOT_KINDS } from './slot-kinds.js';

const WRITE_BACKS = Object.values(SLOT_KINDS).flatMap(({ writeBack }) => writeBack ?? []);

const argumentValues =
  ({ paired, pairing }: ReplyContext): ArgumentValues =>
  (recorded, key, isNumber) => {
    const takesId = pairing.present.print.rules.scoped?.idArguments.has(key) || pairing.bindings.mayTakeId?.(key);
    return (isNumber ? paired.numbers.get(recorded) : undefined) ?? (takesId ? paired.short.get(recorded) : undefined);
  };

/** Puts the present machine's values into one recorded reply. It reads the reply once, and keeps the last result. */
export class WriteBack {
  readonly #reply: Reply;
  readonly #isGeneration: boolean;
  readonly #values: ReplyValues;
  /** Many times the size of the reply, so it is dropped after the first use. A reply that is edited again keeps it. */
  #text?: ReplyText;
  #last?: { key: string; reply: Reply };

  constructor(
    recording: RecordedExchange,
    readonly print: Scan,
  ) {
    this.#reply = recording.reply;
    this.#isGeneration = isGeneration(print.dialect);
    // The very texts that are edited later, so that a path in nested JSON has the same spelling both times.
    const texts = Object.values(this.#reply.headers);
    this.#read().edit((text) => {
      texts.push(text);
      return [];
    });
    this.#values = new ReplyValues(recording, print, texts.join('\n'));
  }

  /** The same reply object as long as the same values are to be replaced. */
  apply(pairing: Pairing, reveal: ReplyContext['reveal']): Reply {
    const paired = pairedValues(this.#values, pairing);
    const context = { reply: this.#values, pairing, reveal, paired };
    const all = WRITE_BACKS.map((writeBack) => writeBack(context));
    const replacers = all.filter(({ changes }) => changes.size);
    const inArguments = [...paired.numbers, ...paired.short];
    if (!replacers.length && !inArguments.length) {
      if (!this.#last) this.#text = undefined;
      return this.#reply;
    }
    const key = JSON.stringify([inArguments, ...all.map(({ changes }) => [...changes])]);
    if (this.#last?.key !== key) {
      const reply = this.#edited(replacers);
      if (!this.#last) this.#text = undefined;
      this.#last = { key, reply: inArguments.length ? withArguments(reply, argumentValues(context)) : reply };
    }
    return this.#last.reply;
  }

  #edited(replacers: Replacer[]): Reply {
    const signed = replacers.filter(({ editsSigned }) => editsSigned);
    // Of two edits of one span the first counts, and a secret must win over a rule that has bound its placeholder.
    const plain = [...new Set([...signed, ...replacers])];
    const editsOf = (text: string, kind: TextKind): Edit[] =>
      disjoint((kind === 'plain' ? plain : signed).flatMap(({ edits }) => edits(text)));
    const headers = mapChildren(this.#reply.headers, (value) => {
      const edited = applyEdits(value as string, editsOf(value as string, 'plain'));
      // A folder's name may have letters that no header can carry.
      return HEADER_VALUE.test(edited) ? edited : value;
    }) as Reply['headers'];
    return { ...this.#reply, frames: this.#read().edit(editsOf), headers };
  }

  #read(): ReplyText {
    this.#text ??= ReplyText.of(this.#reply, this.#isGeneration);
    return this.#text;
  }
}

/** A JSON-RPC reply with the present request's id in place of the recorded one. */
export function withRpcId(reply: Reply, recorded: Json, present: Json): Reply {
  const [then, now] = [at(recorded, 'id'), at(present, 'id')];
  if (then === now || now === undefined || at(present, 'jsonrpc') !== '2.0') return reply;
  const frames = eventsOf(reply).map((event, index) => {
    const frame = reply.frames[index] as string;
    return at(event.data, 'id') === then ? replaceScalar(frame, ['id'], stringifyExactly(now), event) : frame;
  });
  return { ...reply, frames };
}
