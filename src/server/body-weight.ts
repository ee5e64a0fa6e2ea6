import { RepriseError } from '../core/error.js';
import { MORE_MEMORY, memoryCap } from '../core/memory.js';

/** Bytes of heap that reading, redacting, matching and saving take, as measured with Node 20. */
const PER_BYTE = 6;
const PER_NUMBER = 60;
const PER_VALUE = 500;
/** No body this short is too heavy for a process that can start at all. */
const ALWAYS_LIGHT = 32 << 10;

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, OPEN] = Buffer.from('"\\,[{');

function weightOfValues(json: Buffer): number {
  let weight = 0;
  for (let at = 0; at < json.length; at++) {
    const byte = json[at];
    if (byte === COMMA) weight += PER_NUMBER;
    else if (byte === QUOTE || byte === OPEN || byte === OPEN_LIST) weight += PER_VALUE;
    else if (!weight && (byte as number) > 32 && (byte as number) < 128) break;
    if (byte === QUOTE) for (at++; at < json.length && json[at] !== QUOTE; ) at += json[at] === BACKSLASH ? 2 : 1;
  }
  return weight;
}

/** A refusal if a body of this length could not be worked on. A million tiny values weigh far more than their bytes. */
export function tooHeavy(length: number, content?: Buffer): RepriseError | undefined {
  if (length <= ALWAYS_LIGHT) return undefined;
  const room = memoryCap() / 2 - length * PER_BYTE;
  if (room >= 0 && (!content || length * PER_VALUE <= 2 * room || weightOfValues(content) <= room)) return undefined;
  const what = room < 0 ? 'is too large' : 'has too many values';
  const cap = Math.round(memoryCap() / 2 ** 20);
  return new RepriseError(
    'body_too_large',
    `The request body ${what} for ${cap} MB of memory. Send less, or ${MORE_MEMORY}.`,
  );
}
