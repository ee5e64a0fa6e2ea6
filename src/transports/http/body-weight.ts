import { RepriseError } from '../../core/error.js';
import { heapFull, MORE_MEMORY, memoryCap } from '../../core/memory.js';
import type { Chunks } from '../../wire/chunks.js';

/** Bytes of heap that reading, redacting, matching and saving take, as measured with Node 20. */
const PER_BYTE = 8;
const PER_NUMBER = 60;
const PER_VALUE = 800;
/** For each slash or hyphen in a text: paths, ids and dates become slots. */
const PER_SEPARATOR = 200;
/** No body this short is too heavy for a process that can start at all. */
const ALWAYS_LIGHT = 32 << 10;

function table(weights: Record<string, number>): Uint16Array {
  return Uint16Array.from({ length: 256 }, (_, byte) => weights[String.fromCharCode(byte)] ?? 0);
}

/** Zero unless it begins as JSON. */
function weightOfValues(json: Buffer): number {
  if (/^\ufeff?\s*[^\s\ufeff[{"]/.test(json.toString('utf8', 0, 64))) return 0;
  const outside = table({ ',': PER_NUMBER, '"': PER_VALUE, '{': PER_VALUE, '[': PER_VALUE });
  const inside = table({ '/': PER_SEPARATOR, '-': PER_SEPARATOR });
  let weight = 0;
  for (let at = 0, weights = outside, { length } = json; at < length; at++) {
    const byte = json[at] as number;
    weight += weights[byte] as number;
    if (byte === 0x5c) at++;
    else if (byte === 0x22) weights = weights === inside ? outside : inside;
  }
  return weight;
}

function refusal(weight: number, what: string): RepriseError | undefined {
  if (weight <= memoryCap() / 2) return undefined;
  const cap = Math.round(memoryCap() / 2 ** 20);
  return new RepriseError(
    'body_too_large',
    `The request body ${what} for ${cap} MB of memory. Send less, or ${MORE_MEMORY}.`,
  );
}

/** A refusal if no body of this length could be worked on. */
export const tooLong = (length: number): RepriseError | undefined =>
  length > ALWAYS_LIGHT ? refusal(length * PER_BYTE, 'is too large') : undefined;

/** A refusal if this body cannot be worked on now. A million tiny values weigh far more than their bytes. */
export function tooHeavy(content: Chunks): RepriseError | undefined {
  // Weighing takes a pass over the body, which is spared where even the densest of this length would fit.
  if (content.length <= ALWAYS_LIGHT || (content.length * PER_VALUE) / 2 <= memoryCap() / 2) return undefined;
  const weight = content.length * PER_BYTE + weightOfValues(content.joined());
  return refusal(weight, 'has too many values') ?? heapFull(weight);
}
