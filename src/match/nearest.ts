import type { Fingerprint, Piece } from './fingerprint.js';

/** How many of the closest candidates have their wording compared as well. */
const MOST_TIES = 20_000;

const texts = new WeakMap<Piece, string>();
function textOf(piece: Piece): string {
  if (!texts.has(piece)) {
    const text = JSON.stringify(piece.value);
    texts.set(piece, text.length > 2000 ? text.slice(0, 1000) + text.slice(-1000) : text);
  }
  return texts.get(piece) as string;
}

/** From 0 to 1: how much of their beginning and their end two texts share. */
function likeness(a: string, b: string): number {
  const shortest = Math.min(a.length, b.length);
  let head = 0;
  let tail = 0;
  while (head < shortest && a[head] === b[head]) head++;
  while (head + tail < shortest && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return (head + tail) / Math.max(a.length, b.length, 1);
}

/** The candidate that needs the fewest of its messages, tools and settings changed to become `wanted`. */
export function nearest<T extends { print: Fingerprint }>(
  wanted: Fingerprint,
  candidates: Iterable<T>,
  isSpent: (candidate: T) => boolean,
): T | undefined {
  const shapes = new Map<string, number>();
  for (const { shape } of wanted.pieces) shapes.set(shape, (shapes.get(shape) ?? 0) + 1);
  const isComparable = ({ request, dialect }: Fingerprint): boolean =>
    request.method === wanted.request.method &&
    dialect.name === wanted.dialect.name &&
    (dialect.fields.messages.length > 0 ||
      (request.route === wanted.request.route &&
        request.path.split('/').length === wanted.request.path.split('/').length));
  const fixed = (print: Fingerprint): number => print.pieces.length - messageCount(print);

  let ties: T[] = [];
  let least = Number.POSITIVE_INFINITY;
  for (const candidate of candidates) {
    const { print } = candidate;
    if (!isComparable(print)) continue;
    let shared = 0;
    for (const { shape } of print.pieces) if (shapes.has(shape)) shared++;
    const changed =
      Math.max(print.pieces.length, wanted.pieces.length) - Math.min(shared, wanted.pieces.length, print.pieces.length);
    // Another turn of the same conversation is further away than the same turn with other settings.
    const distance =
      changed + Math.abs(messageCount(print) - messageCount(wanted)) / 2 - Math.abs(fixed(print) - fixed(wanted)) / 4;
    if (distance < least) [least, ties] = [distance, []];
    if (distance === least && ties.length < MOST_TIES) ties.push(candidate);
  }

  const score = (candidate: T): number => {
    let sum = isSpent(candidate) ? 0 : 0.01;
    const { pieces } = candidate.print;
    for (let back = 1; back <= Math.min(pieces.length, wanted.pieces.length); back++) {
      const [a, b] = [pieces.at(-back) as Piece, wanted.pieces.at(-back) as Piece];
      sum += a.shape === b.shape && a.filling === b.filling ? 1 : likeness(textOf(a), textOf(b));
    }
    return sum;
  };
  let best: { candidate: T; score: number } | undefined;
  for (const candidate of ties) {
    const own = ties.length > 1 ? score(candidate) : 0;
    if (!best || own > best.score) best = { candidate, score: own };
  }
  return best?.candidate;
}

export function messageCount({ body, dialect }: Fingerprint): number {
  let count = 0;
  for (const field of dialect.fields.messages) {
    const value = Object(body)[field];
    count += Array.isArray(value) ? value.length : value === undefined ? 0 : 1;
  }
  return count;
}
