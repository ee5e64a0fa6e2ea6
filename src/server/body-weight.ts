import { RepriseError } from '../core/error.js';
import { heapFull, MORE_MEMORY, memoryCap } from '../core/memory.js';

/** Bytes of heap that reading, redacting, matching and saving take, as measured with Node 20. */
const PER_BYTE = 8;
const PER_NUMBER = 60;
const PER_VALUE = 800;
/** For each slash or hyphen in a text: paths, ids and dates become slots. */
const PER_JOINT = 200;
/** No body this short is too heavy for a process that can start at all. */
const ALWAYS_LIGHT = 32 << 10;

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, OPEN, SLASH, HYPHEN] = Buffer.from('"\\,[{/-');

/** Zero unless it begins as JSON. */
function weightOfValues(json: Buffer): number {
  let weight = 0;
  for (let at = 0; at < json.length; at++) {
    const byte = json[at] as number;
    if (byte === COMMA) weight += PER_NUMBER;
    else if (byte === QUOTE || byte === OPEN || byte === OPEN_LIST) weight += PER_VALUE;
    else if (!weight && byte > 32 && byte < 128) break;
    if (byte !== QUOTE) continue;
    for (at++; at < json.length && json[at] !== QUOTE; at++) {
      if (json[at] === BACKSLASH) at++;
      else if (json[at] === SLASH || json[at] === HYPHEN) weight += PER_JOINT;
    }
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
export function tooHeavy(content: Buffer): RepriseError | undefined {
  // Weighing takes a pass over the body, which is spared where even the densest of this length would fit.
  if (content.length <= ALWAYS_LIGHT || (content.length * PER_VALUE) / 2 <= memoryCap() / 2) return undefined;
  const weight = content.length * PER_BYTE + weightOfValues(content);
  return refusal(weight, 'has too many values') ?? heapFull(weight);
}
