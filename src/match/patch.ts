import { applyEdits } from '../core/edit.js';
import type { Request } from '../core/exchange.js';
import { at, isItemList, isObject, type Json, type JsonObject, updateAt, without } from '../core/json.js';
import { type Patch, tokenise } from './differences.js';
import type { Fingerprint, Fingerprinter } from './fingerprint.js';
import { spanOf } from './text-diff.js';

/** The shapes of a field's pieces: one, or one for each item. */
function shapesOf(print: Fingerprint, field: string): (string | undefined)[] {
  const value = at(print.body, field);
  const shapes = new Map<Json | undefined, string>(print.pieces.map((piece) => [piece.value, piece.shape]));
  return (isItemList(value) ? value : [value]).map((item) => shapes.get(item));
}

/** Whether `print` has, where the patch applies, what `model` has there. A message counts with all that led up to it. */
export function fits(patch: Patch, print: Fingerprint, model: Fingerprint): boolean {
  const [part, field, index] = patch.path;
  if (print.dialect !== model.dialect || print.request.route !== model.request.route) return false;
  if (part !== 'body') return print.pieces[0]?.shape === model.pieces[0]?.shape;
  if (typeof field !== 'string') return print.shape === model.shape;
  let [own, wanted] = [shapesOf(print, field), shapesOf(model, field)];
  if (typeof index === 'number' && isItemList(at(model.body, field))) {
    const isHistory = model.dialect.fields.messages.includes(field);
    const isInside = patch.path.length > 3 || patch.op === 'reword' || patch.op === 'set';
    if (isHistory || isInside)
      [own, wanted] = [own, wanted].map((list) =>
        list.slice(isHistory ? 0 : index, index + (patch.op === 'insert' && !isInside && index ? 0 : 1)),
      ) as [typeof own, typeof own];
  }
  return own.join() === wanted.join();
}

function applyPatch(document: Json, patch: Patch, print: Fingerprint, fingerprinter: Fingerprinter): Json {
  if (patch.op === 'set') return updateAt(document, patch.path, () => patch.value);
  if (patch.op === 'reword') {
    return updateAt(document, patch.path, (text) => {
      const tokens = tokenise(text as string, patch.reading, print, fingerprinter.rules);
      return applyEdits(
        text as string,
        patch.hunks.map((hunk) => ({ ...spanOf(tokens, hunk.at, hunk.at + hunk.count), text: hunk.text })),
      );
    });
  }
  const key = patch.path.at(-1);
  return updateAt(document, patch.path.slice(0, -1), (parent) => {
    if (!Array.isArray(parent)) return without(parent as JsonObject, String(key));
    return patch.op === 'insert' ? parent.toSpliced(key as number, 0, patch.value) : parent.toSpliced(key as number, 1);
  });
}

/** The request after the patches. Fields that they do not touch stay as they were sent. */
export function patched(print: Fingerprint, patches: readonly Patch[], fingerprinter: Fingerprinter): Request {
  const { request } = print;
  const plain = fingerprinter.plain(request);
  let body = request.body;
  for (const { path } of patches) {
    const value = path[0] === 'body' && path.length > 1 ? at(plain, path[1] as string) : undefined;
    if (value !== undefined && isObject(body)) body = { ...body, [path[1] as string]: value };
  }
  // From the last to the first, so that each position still means what it did.
  const document = patches.reduceRight((each, patch) => applyPatch(each, patch, print, fingerprinter), {
    ...request,
    body,
  } as Json);
  return document as unknown as Request;
}
