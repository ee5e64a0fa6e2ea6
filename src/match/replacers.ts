import { type Edit, patternSpans, type Span } from '../core/edit.js';
import { findPlaceholders } from '../core/placeholder.js';
import { Words } from '../core/words.js';
import type { Pairing } from './pairing.js';
import type { ReplyValues } from './reply-values.js';
import { findKnownPorts, findUuids, SHORTEST_QUOTED } from './slots.js';

/** What write-back knows about one replay of a reply. */
export interface ReplyContext {
  reply: ReplyValues;
  pairing: Pairing;
  reveal(placeholder: string): string | undefined;
  /** The result of `pairedValues`. */
  paired: PairedValues;
}

/** Puts the present values of one kind of slot into the texts of a reply. */
export interface Replacer {
  /** Recorded values of the reply, with what takes their place. Equal entries give equal edits. */
  changes: ReadonlyMap<string, unknown>;
  edits(text: string): Edit[];
  /** True if it also edits a signed block. */
  editsSigned?: boolean;
}

/** Recorded to present values that have no form of their own, so that a reply must be searched for each. */
interface PairedValues {
  words: Map<string, string>;
  ports: Map<string, string>;
  /** Those of both that a tool call may give as a JSON number. */
  numbers: Map<string, string>;
  /** Ids as short as `7`, which count only as the value of an argument that is known to take one. */
  short: Map<string, string>;
}

const isInteger = (value = ''): boolean => /^[1-9]\d{2,}$/.test(value);
const isUuid = (value: string): boolean => value.length === 36 && findUuids(value).length > 0;

const presentOf = (recorded: string, pairing: Pairing): string | undefined =>
  pairing.values.get(recorded) ?? pairing.bindings.presentOf(pairing.canonical(recorded));

export function pairedValues(reply: ReplyValues, pairing: Pairing): PairedValues {
  const paired: PairedValues = { words: new Map(), ports: new Map(), numbers: new Map(), short: new Map() };
  const quotable = new Set(pairing.bindings.quotable());
  const earlierPorts = reply.ports.filter((port) => !pairing.values.has(port));
  const earlier = reply.shown.among([...earlierPorts, ...quotable].filter((value) => !pairing.values.has(value)));
  for (const recorded of [...pairing.values.keys(), ...earlier]) {
    const present = presentOf(recorded, pairing) ?? recorded;
    if (present === recorded || isUuid(recorded) || pairing.folders.has(recorded)) continue;
    const isRuled = pairing.ruleBound.has(recorded) || quotable.has(recorded);
    const isPort = !isRuled && (pairing.ports.has(recorded) || earlierPorts.includes(recorded));
    // A short call id such as `call_1` in a reply is a new call's, not a quote.
    if (isPort || isRuled || recorded.length >= 12) (isPort ? paired.ports : paired.words).set(recorded, present);
    if ((isPort || isRuled) && isInteger(recorded) && isInteger(present)) paired.numbers.set(recorded, present);
    else if (isRuled && Math.min(recorded.length, present.length) < SHORTEST_QUOTED)
      paired.short.set(recorded, present);
  }
  return paired;
}

/** Replaces each of the `recorded` values, wherever `find` finds it. */
function replacer(
  recorded: string[],
  toPresent: (recorded: string) => string | undefined,
  find: (text: string) => Span[],
): Replacer {
  const changes = new Map<string, string>();
  for (const value of recorded) {
    const present = toPresent(value) ?? value;
    if (present !== value) changes.set(value, present);
  }
  const edits = (text: string): Edit[] =>
    find(text).flatMap(({ start, end }) => {
      const present = changes.get(text.slice(start, end));
      return present === undefined ? [] : { start, end, text: present };
    });
  return { changes, edits };
}

export const replaceIds = ({ reply, pairing }: ReplyContext): Replacer =>
  replacer(reply.ids, (id) => presentOf(id, pairing), findUuids);

export function replaceSecrets({ reply, pairing, reveal }: ReplyContext): Replacer {
  const secretOf = (recorded: string): string | undefined => {
    const placeholder = pairing.secrets.get(recorded) ?? pairing.bindings.secretOf(recorded);
    return placeholder && reveal(placeholder);
  };
  // A signed block was signed with the secret in it.
  return { ...replacer(reply.placeholders, secretOf, findPlaceholders), editsSigned: true };
}

/** Most replies quote none of the values, and then need no editing. */
const quotedIn = (reply: ReplyValues, values: Map<string, string>): Words =>
  new Words(values.size ? reply.find((text) => new Words(values.keys()).find(text)) : []);

export function replacePorts({ reply, paired: { ports } }: ReplyContext): Replacer {
  const quoted = quotedIn(reply, ports);
  return replacer(
    quoted.list,
    (port) => ports.get(port),
    (text) => findKnownPorts(text, quoted),
  );
}

/** For the values that rules have bound, and for long call ids. */
export function replaceWords({ reply, paired: { words } }: ReplyContext): Replacer {
  const quoted = quotedIn(reply, words);
  // An id as short as `7` is also a count and a word, so it is a quote only where its rule finds it.
  const isShort = ({ start, end }: Span): boolean => end - start < SHORTEST_QUOTED;
  const find = (text: string): Span[] => [
    ...quoted.find(text).filter((span) => !isShort(span)),
    ...reply.print.rules.bind.flatMap((pattern) => patternSpans(pattern, text)).filter(isShort),
  ];
  return replacer(quoted.list, (word) => words.get(word), find);
}
