// REPRISE_FUZZ=200 makes every property run 200 times as long, and REPRISE_SEED gives it other inputs.
import fc from 'fast-check';
import { test } from 'vitest';
import { RepriseError } from '../../src/core/error.ts';

const SCALE = Number(process.env.REPRISE_FUZZ ?? 1);
const seed = Number(process.env.REPRISE_SEED ?? 11);

/** `prepare()` gives the arbitraries, then the check of their values. */
export function fuzz(name, runs, prepare) {
  test(name, { timeout: 30_000 * SCALE }, async () => {
    const parts = await prepare();
    const check = parts.pop();
    const property = fc.asyncProperty(...parts, async (...values) => void (await check(...values)));
    // To shrink a failure of a long run can take longer than the run.
    await fc.assert(property, { seed, numRuns: Math.ceil(runs * SCALE), timeout: 20_000, endOnFailure: SCALE > 1 });
  });
}

/** Gives undefined for a refusal that has a code, and throws any other error. */
export async function unlessRefused(work) {
  try {
    return await work();
  } catch (error) {
    if (error instanceof RepriseError && error.code !== 'internal') return undefined;
    throw error;
  }
}

export const textOf = (units, maxLength = 12) =>
  fc.array(fc.constantFrom(...units), { maxLength, size: 'max' }).map((parts) => parts.join(''));

const AWKWARD = [...'a1 "\\/{}[],:\n\r\t\0é\u2028\ufeff\ufffd$', '🌍', '\\u', '\\"', 'data: ', '--'];
export const awkwardText = textOf(AWKWARD);
export const awkwardKey = fc.oneof(
  awkwardText,
  fc.constantFrom('__proto__', 'constructor', 'toString', 'length', '$same', '$literal', 'items', '0', ''),
);
const scalar = fc.oneof(awkwardText, fc.constantFrom(null, true, false, 0, 1, -1, 0.5, 1e9, 1e21, 'toString'));
export const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    scalar,
    fc.array(tie('json'), { maxLength: 3 }),
    fc.array(fc.tuple(awkwardKey, tie('json')), { maxLength: 3 }).map(Object.fromEntries),
  ),
}));

const place = fc.noBias(fc.nat(100_000));

/** Gives a function that cuts bytes into chunks. */
export const cutter = fc.array(place, { maxLength: 8 }).map((places) => (bytes) => {
  const ends = [...new Set([...places.map((at) => at % (bytes.length + 1)), bytes.length])].sort((a, b) => a - b);
  return ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end)).filter(({ length }) => length);
});

const filling = fc.oneof(
  awkwardText.map((text) => Buffer.from(text)),
  fc.uint8Array({ maxLength: 2 }),
);

/** Bytes with a few stretches removed or replaced. */
export const damaged = (bytes) =>
  fc.tuple(bytes, fc.array(fc.tuple(place, fc.nat(6), filling), { maxLength: 3 })).map(([whole, edits]) =>
    edits.reduce((rest, [at, length, text]) => {
      const start = at % (rest.length + 1);
      return Buffer.concat([rest.subarray(0, start), text, rest.subarray(start + length)]);
    }, Buffer.from(whole)),
  );

const slotsIn = (value) =>
  typeof value === 'object' && value ? Object.keys(value).flatMap((key) => [[value, key], ...slotsIn(value[key])]) : [];

/** A document with a few of its values removed, renamed or replaced. Unlike damaged bytes, it gets past the parser. */
export const mutated = (document) =>
  fc
    .tuple(document, fc.array(fc.tuple(place, fc.nat(5), json, awkwardKey, place), { minLength: 1, maxLength: 3 }))
    .map(([original, edits]) => {
      const copy = JSON.parse(JSON.stringify(original));
      for (const [at, kind, value, name, from] of edits) {
        const slots = slotsIn(copy);
        if (!slots.length) break;
        const [[parent, key], [other, otherKey]] = [at, from].map((index) => slots[index % slots.length]);
        const put = (where, what) =>
          Object.defineProperty(parent, where, { value: structuredClone(what), enumerable: true, configurable: true });
        if (kind === 0 && Array.isArray(parent)) parent.splice(key, 1);
        else if (kind === 0) delete parent[key];
        else if (kind === 1 && !Array.isArray(parent)) put(name, parent[key]);
        else put(key, kind === 2 ? other[otherKey] : value);
      }
      return JSON.parse(JSON.stringify(copy));
    });
