// A secret with no label is hidden only once it has been seen with one. So the same request may be recorded with the
// secret hidden and replayed with it showing, or the other way round, when tests run alone or in another order.

import { isDeepStrictEqual } from 'node:util';
import { MCP, type Request } from '../core/exchange.js';
import { MODE_TABLE } from '../core/mode-table.js';
import { WeakCache } from '../core/weak-cache.js';
import type { Fingerprint, Piece } from '../match/fingerprint.js';
import { fileNameOf } from '../match/opening.js';
import { findSlots } from '../match/slot-kinds.js';
import { newScope, type Slot } from '../match/slots.js';
import { mayStandFor } from '../redact/labelled.js';
import { SHORTEST_SECRET } from '../redact/shapes.js';
import { textsOf } from '../redact/texts.js';
import type { Take } from './take.js';

/** The same object twice, unless the request quotes a learned secret. */
export interface Readings {
  /** Shows the learned secrets that have no label here. */
  plain: Fingerprint;
  hidden: Fingerprint;
}

/** Redacts and fingerprints the whole of a request. */
export function scan({ redactor, index, run }: Take, request: Request): Readings {
  const plain = index.fingerprinter.of(redactor.plain(request), run.unusual);
  const hidden = redactor.learnedCount ? redactor.request(request) : plain.request;
  return {
    plain,
    hidden: isDeepStrictEqual(hidden, plain.request) ? plain : index.fingerprinter.of(hidden, run.unusual),
  };
}

/** A placeholder of a recording, and the text that a request has in its place. */
type Filling = [placeholder: string, value: string];

/** A text of a recording. It has slots only if it has a placeholder. */
interface Recorded {
  text: string;
  slots: Slot[];
}

const TEXTS = new WeakCache<Piece, string[]>();
const RECORDED = new WeakCache<Piece, Recorded[]>();
const secretsIn = ({ slots }: Piece): number => slots.reduce((sum, { kind }) => sum + Number(kind === 'secret'), 0);

/** Only the text next to a secret can show where it ends, so a path that touches one counts as text. */
const apart = (slots: Slot[]): Slot[] =>
  slots.filter(
    ({ kind, start, end }, at) => kind === 'secret' || (slots[at - 1]?.end !== start && slots[at + 1]?.start !== end),
  );

const recordedTexts = (piece: Piece, { rules, unusual }: Fingerprint): Recorded[] =>
  RECORDED.get(piece, ({ value }) =>
    textsOf(value).map((text) => ({
      text,
      slots: text.includes('REDACTED__') ? apart(findSlots(text, 'said', rules, newScope(unusual))) : [],
    })),
  );

/** Lays a text over a recorded one. Undefined if they differ outside the recorded slots. */
function fillingsIn({ text: then, slots }: Recorded, now = ''): Filling[] | undefined {
  const fillings: Filling[] = [];
  let at = slots[0]?.start ?? 0;
  if (!now.startsWith(then.slice(0, at))) return undefined;
  for (const [index, { kind, value, end }] of slots.entries()) {
    const next = slots[index + 1];
    const after = then.slice(end, next?.start);
    const least = at + (kind === 'secret' ? SHORTEST_SECRET : 0);
    const stop = next ? now.indexOf(after, least) : now.length - after.length;
    if (stop < least || !now.startsWith(after, stop)) return undefined;
    if (kind === 'secret' && !now.startsWith('REDACTED__', at)) fillings.push([value, now.slice(at, stop)]);
    at = stop + after.length;
  }
  return fillings;
}

/** What a request shows where a recording has placeholders. Whether all the rest matches is for later. */
function fillingsOf(recorded: Fingerprint, present: Fingerprint): Filling[] {
  const all: Filling[][] = [];
  for (let index = 0; index < recorded.pieces.length; index++) {
    const [then, now] = [recorded.pieces[index] as Piece, present.pieces[index] as Piece];
    if (then.shape === now.shape) continue;
    if (secretsIn(then) <= secretsIn(now)) return [];
    const texts = TEXTS.get(now, ({ value }) => textsOf(value));
    for (const [at, text] of recordedTexts(then, recorded).entries()) {
      const fillings = fillingsIn(text, texts[at]);
      if (!fillings) return [];
      all.push(fillings);
    }
  }
  return all.flat();
}

/** Once it is known which secret a placeholder stands for, a value that nothing marks as secret is not it. */
function isCredible({ redactor, bindings }: Take, fillings: Filling[]): boolean {
  return fillings.every(([placeholder, value]) => {
    const secret = redactor.reveal(bindings.secretOf(placeholder) ?? placeholder) ?? value;
    return mayStandFor(placeholder, value) && (secret === value || redactor.hasLearned(value));
  });
}

/** The reading of a request that the cassette has a recording for, or else the one that hides most. */
export function asRecorded(take: Take, { plain, hidden }: Readings): Fingerprint {
  const { index, cursors, redactor, run } = take;
  if (plain === hidden && index.alike(hidden).length) return hidden;
  const mode = take.modeOf(plain.request.route, plain.request.method === MCP);
  if (mode === 'passthrough') return hidden;
  const world = take.world();
  const isHeld = (print: Fingerprint): boolean =>
    index.alike(print).length > 0 || (index.load(fileNameOf(print, world), print) && index.alike(print).length > 0);
  const wearOf = (print: Fingerprint): number =>
    cursors.all({ print, world }).reduce((least, { entry }) => Math.min(least, cursors.usesOf(entry)), Infinity);
  const readings = plain === hidden ? [hidden] : [plain, hidden];
  if (MODE_TABLE[mode].replays) for (const print of readings) take.former?.look({ print, world });
  let held = readings.filter(isHeld);
  if (!held.length && index.loadAll(MODE_TABLE[mode].goesLive)) held = readings.filter(isHeld);
  if (held.length > 1) return wearOf(plain) < wearOf(hidden) ? plain : hidden;
  if (held[0]) return held[0];
  for (const entry of index.shapes(plain).mayQuote(plain)) {
    const fillings = fillingsOf(entry.print, plain);
    if (!fillings.length || !isCredible(take, fillings)) continue;
    const secrets = fillings.map(([, value]) => value);
    const print = index.fingerprinter.of(redactor.hiding(plain.request, secrets), run.unusual);
    if (!cursors.among([entry], { print, world }).length) continue;
    redactor.learn(secrets);
    return print;
  }
  return hidden;
}
