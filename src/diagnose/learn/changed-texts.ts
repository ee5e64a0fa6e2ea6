import { applyEdits, disjoint, occurrences } from '../../core/edit.js';
import { at, type Json } from '../../core/json.js';
import { isEncoded } from '../../core/text.js';
import type { Comparison } from '../../match/comparison.js';
import type { Fingerprint } from '../../match/fingerprint.js';
import { keyOf, spelled } from '../../match/scoped/places.js';
import type { Path } from '../../wire/json-literals.js';
import type { Difference } from '../differences.js';

/** A string or a number that differs, spelled as templates see it. `path` starts at the request. */
export interface ChangedText {
  path: Path;
  recorded: string;
  /** What matching forgives, such as a folder or a UUID, is as it was recorded. */
  present: string;
}

/** A text that a template could be for. A picture is none. */
export const isLeaf = (value: Json | undefined): value is string | number | boolean =>
  typeof value === 'string' ? !isEncoded(value) : typeof value === 'number' || typeof value === 'boolean';

export const spelledAt = (leaf: string | number | boolean, path: Path): { text: string; offset: number } =>
  spelled(String(leaf), path[0] === 'body' ? keyOf(path.slice(1)) : '');

/** A path that differs in its name is not forgiven, and so still has this run's folder. A reply must follow the move. */
function inRecordedFolders(text: string, recordedText: string, comparison: Comparison): string {
  const pairs = comparison.folderPairs.filter((pair) => recordedText.includes(`${pair.recorded}/`));
  const edits = disjoint(
    pairs.flatMap((pair) =>
      occurrences(text, `${pair.present}/`).map((span) => ({ ...span, pair, text: `${pair.recorded}/` })),
    ),
  );
  for (const { pair } of edits)
    if (!comparison.folders.has(pair.recorded)) comparison.folders.set(pair.recorded, pair.present);
  return applyEdits(text, edits);
}

export function changedTexts(differences: readonly Difference[], comparison: Comparison<Fingerprint>): ChangedText[] {
  const { request, body } = comparison.recorded.print;
  const document = { path: request.path, query: request.query, body };
  return differences.flatMap(({ patch, swaps, mayBeSecret }) => {
    const { path } = patch;
    const then = at(document, ...path);
    if (mayBeSecret || !isLeaf(then)) return [];
    const edits = swaps?.map((swap) => ({ ...swap, text: inRecordedFolders(swap.text, String(then), comparison) }));
    const now = edits ? applyEdits(String(then), edits) : patch.op === 'set' ? patch.value : undefined;
    if (!isLeaf(now)) return [];
    // Both get the same key and quotes, although a hash may happen to be all digits.
    const { text, offset } = spelledAt(then, path);
    return { path, recorded: text, present: text.slice(0, offset) + now + text.slice(offset + String(then).length) };
  });
}
