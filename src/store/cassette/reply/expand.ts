import { tryParse } from '../../../core/json.js';
import { AS_JSON, HOLE, NEXT, POSITION, repeatsOf, type StoredFrames, SURROGATE, spellerFor } from './stored-frames.js';

/** Fills a hole that is another in each frame. */
type Filler = () => string;

/** The last piece has all that is left, so a text that was edited by hand fits whatever its length. */
function piecesOf(text: string, cuts: string, count: number): string[] {
  const points = SURROGATE.test(text) ? [...text] : undefined;
  const lengths = cuts.split(' ');
  let start = 0;
  return Array.from({ length: count }, (_, index) => {
    const end = index === count - 1 ? text.length : start + Number(lengths[index] ?? 0);
    const piece = points ? points.slice(start, end).join('') : text.slice(start, end);
    start = end;
    return piece;
  });
}

/** The frames that templates stand for. `texts` and `parts` are those of `stored`, each joined. */
export function expandFrames(
  stored: StoredFrames,
  texts: ReadonlyMap<string, string>,
  parts: ReadonlyMap<string, string>,
): string[] {
  const spell = spellerFor(stored.escapes);
  const frames: string[] = [];
  // The even items of a split template are its own text, and the odd ones its holes.
  const runs = repeatsOf(stored).map((times, index) => ({
    times,
    items: (stored.frames[index] as string).split(HOLE),
  }));
  const counts = new Map<string, number>();
  for (const { items, times } of runs)
    for (let at = 1; at < items.length; at += 2)
      counts.set(items[at] as string, (counts.get(items[at] as string) ?? 0) + times);
  const unused = new Set(texts.keys());
  const nextPieces = new Map<string, Filler>();

  function textFiller(name: string): string | Filler {
    const [own = '', how = ''] = name.split(/(?=:)/);
    const text = texts.get(own);
    if (text === undefined || ![NEXT, AS_JSON, ''].includes(how))
      throw new Error(`has nothing for the hole \${${name}}`);
    unused.delete(own);
    if (how === AS_JSON && tryParse(text) === undefined) throw new Error(`has a text "${own}" that is not valid JSON`);
    if (how !== NEXT) return how ? text : spell(text);
    if (!nextPieces.has(own)) {
      const pieces = piecesOf(text, stored.cuts?.[own] ?? '', counts.get(name) as number).values();
      nextPieces.set(own, () => spell(pieces.next().value as string));
    }
    return nextPieces.get(own) as Filler;
  }

  const nextValues = new Map(
    Object.entries(stored.values ?? {}).map(([name, given]): [string, Filler] => {
      const list = typeof given === 'string' ? given.split('|') : given;
      let next = 0;
      return [name, () => list[next++] ?? (list.at(-1) as string)];
    }),
  );

  function fillerOf(name: string): string | Filler {
    if (!name) return '${';
    if (name === POSITION) return () => String(frames.length);
    return nextValues.get(name) ?? parts.get(name) ?? textFiller(name);
  }

  for (const run of runs) {
    const fillers = run.items.map((item, at) => (at % 2 ? fillerOf(item) : item));
    for (let row = 0; row < run.times; row++)
      frames.push(fillers.map((filler) => (typeof filler === 'string' ? filler : filler())).join(''));
  }
  if (unused.size) throw new Error(`has a text "${[...unused][0]}" that no frame uses`);
  return frames;
}
