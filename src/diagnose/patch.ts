import { applyEdits } from '../core/edit.js';
import type { Folders, Request, World } from '../core/exchange.js';
import { at, isItemList, isObject, type Json, type JsonObject, updateAt, without } from '../core/json.js';
import { Bindings } from '../match/bindings.js';
import { Comparison, type Side } from '../match/comparison.js';
import { type Fingerprint, fieldsInOrder, type Piece } from '../match/fingerprint.js';
import type { Fingerprinter } from '../match/fingerprinter.js';
import { unusualFolders } from '../match/paths.js';
import type { Patch } from '../take/miss.js';
import { slotsIn } from './differences.js';
import { matches } from './shared-turns.js';
import { fromShapeOffset } from './text-diff.js';

/** A field's pieces: none if it is absent, one for each item of a list, or else one. */
function piecesOf({ body, dialect, pieces }: Fingerprint, field: string): Piece[] {
  let start = 1;
  for (const each of isObject(body) ? fieldsInOrder(body, dialect) : []) {
    const value = at(body, each);
    const end = start + (isItemList(value) ? value.length : 1);
    if (each === field) return pieces.slice(start, end);
    start = end;
  }
  return [];
}

/** The pieces that a patch depends on. For a message, that includes all messages before it. */
function dependenciesOf({ op, path }: Patch, print: Fingerprint, base: Fingerprint): Piece[] {
  const [part, field, index] = path;
  if (part !== 'body') return print.pieces.slice(0, 1);
  if (typeof field !== 'string') return print.pieces;
  const pieces = piecesOf(print, field);
  if (typeof index !== 'number' || !isItemList(at(base.body, field))) return pieces;
  const isInside = path.length > 3 || op === 'reword' || op === 'set';
  if (!base.dialect.fields.messages.includes(field)) return isInside ? pieces.slice(index, index + 1) : pieces;
  return pieces.slice(0, op === 'insert' && !isInside && index ? index : index + 1);
}

/** The shape of a piece that every request must have for the patch to fit it, if there is one. */
export const anchorOf = (patch: Patch, base: Fingerprint): string | undefined =>
  dependenciesOf(patch, base, base).at(-1)?.shape;

/** Whether `side` equals `base` where the patch applies. `isSameFile` is true if they are in one trajectory. */
export function fits(patch: Patch, side: Side, base: Side, isSameFile: boolean): boolean {
  const { print } = side;
  if (print.dialect !== base.print.dialect || print.request.route !== base.print.request.route) return false;
  const [own, wanted] = [dependenciesOf(patch, print, base.print), dependenciesOf(patch, base.print, base.print)];
  // Two conversations that both lack a system prompt or tools need not be from the same agent.
  if (own.length !== wanted.length || (!own.length && !isSameFile)) return false;
  if (own.some(({ shape }, index) => shape !== wanted[index]?.shape)) return false;
  const comparison = new Comparison(side, base, new Bindings());
  return own.every(({ slots }, index) => comparison.slots(slots, wanted[index]?.slots ?? []));
}

function applyPatch(document: Json, patch: Patch, print: Fingerprint, fingerprinter: Fingerprinter): Json {
  if (patch.op === 'set') return updateAt(document, patch.path, () => patch.value);
  if (patch.op === 'reorder') {
    const rank = ([key]: [string, Json]): number => patch.keys.indexOf(key);
    return updateAt(document, patch.path, (object) =>
      Object.fromEntries(Object.entries(object as JsonObject).sort((a, b) => rank(a) - rank(b))),
    );
  }
  if (patch.op === 'reword') {
    return updateAt(document, patch.path, (text) => {
      const slots = slotsIn(text as string, patch.reading, print, fingerprinter.rules);
      const edits = patch.edits.map((edit) => ({
        ...edit,
        start: fromShapeOffset(slots, edit.start),
        end: fromShapeOffset(slots, edit.end),
      }));
      return applyEdits(text as string, edits);
    });
  }
  const key = patch.path.at(-1);
  return updateAt(document, patch.path.slice(0, -1), (parent) => {
    if (!Array.isArray(parent)) return without(parent as JsonObject, String(key));
    return patch.op === 'insert' ? parent.toSpliced(key as number, 0, patch.value) : parent.toSpliced(key as number, 1);
  });
}

/** Patched text may name this machine's folders, so they are added as other spellings of the recording's folders. */
function withSpellings(own: Folders, more: Folders): Folders {
  const kinds = Object.keys({ ...own, ...more }) as (keyof Folders)[];
  return Object.fromEntries(kinds.map((kind) => [kind, [...new Set([...(own[kind] ?? []), ...(more[kind] ?? [])])]]));
}

/**
 * The request after the patches, whose text may name `folders`. Fields that they do not touch stay as they were sent.
 */
export function patched(
  { print, world }: Side,
  patches: readonly Patch[],
  folders: readonly Folders[],
  fingerprinter: Fingerprinter,
): { request: Request; world: World } {
  const { request } = print;
  const plain = fingerprinter.plain(request);
  let body = typeof plain === 'string' ? plain : request.body;
  for (const { path } of patches) {
    const value = path[0] === 'body' && path.length > 1 ? at(plain, path[1] as string) : undefined;
    if (value !== undefined && isObject(body)) body = { ...body, [path[1] as string]: value };
  }
  // Last to first, so that a patch does not shift the positions of those still to be applied.
  const document = patches.reduceRight((each, patch) => applyPatch(each, patch, print, fingerprinter), {
    ...request,
    body,
  } as Json);
  const addsPath = folders.some((each) => Object.keys(each).length) && /[\\/]/.test(JSON.stringify(patches));
  return {
    request: document as unknown as Request,
    world: addsPath ? { ...world, folders: folders.reduce(withSpellings, world.folders) } : world,
  };
}

/** As `patched`, but undefined unless the result matches `asked`. */
export function provenEdit(
  recorded: Side,
  patches: readonly Patch[],
  folders: Folders,
  asked: Side,
  fingerprinter: Fingerprinter,
): { request: Request; world: World } | undefined {
  const edit = patched(recorded, patches, [folders], fingerprinter);
  const print = fingerprinter.of(edit.request, unusualFolders(edit.world.folders));
  return matches({ world: edit.world, hasSortedKeys: recorded.hasSortedKeys, print }, asked) ? edit : undefined;
}
