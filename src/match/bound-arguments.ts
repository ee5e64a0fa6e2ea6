import { applyEdits, type Edit, eachMatch } from '../core/edit.js';
import type { Reply } from '../core/exchange.js';
import { addTo } from '../core/grouped.js';
import { tryParse } from '../core/json.js';
import { eventsOf } from '../wire/event.js';
import { editsInText, type Literal, literalsOf } from '../wire/json-literals.js';
import { isInArguments, joinedTextName, spread } from '../wire/reply-text.js';

const NUMBER = /[\d.eE+-]+/g;

/** Gives the present value for a recorded one that stands under an argument's key, if it is to be replaced there. */
export type ArgumentValues = (recorded: string, key: string, isNumber: boolean) => string | undefined;

const keyOf = ({ path }: Literal): string => String(path.findLast((key) => typeof key === 'string'));

/** Edits for the chosen strings of JSON text, and for the numbers that follow them. */
function numberEdits(
  text: string,
  literals: Literal[],
  presentOf: ArgumentValues,
  isChosen: (literal: Literal) => boolean = () => true,
): Edit[] {
  const edits: Edit[] = [];
  for (const [index, literal] of literals.entries()) {
    if (!isChosen(literal)) continue;
    const whole = literal.isKey ? undefined : presentOf(literal.value, keyOf(literal), false);
    if (whole) edits.push({ start: literal.start, end: literal.end, text: whole });
    eachMatch(NUMBER, text.slice(literal.end, literals[index + 1]?.start), ({ 0: number, index: offset }) => {
      const [start, present] = [literal.end + offset, presentOf(number, keyOf(literal), true)];
      if (present) edits.push({ start, end: start + number.length, text: present });
    });
  }
  return edits;
}

/** Replaces bound values where a tool call gives them as whole arguments. Counts and indexes of the provider's stay. */
export function withArguments(reply: Reply, presentOf: ArgumentValues): Reply {
  const lanes = new Map<string | Literal, { frame: number; literal: Literal; length: number }[]>();
  const byFrame = eventsOf(reply).map((event, frame) => {
    const text = reply.frames[frame] as string;
    const literals = event.data === undefined ? [] : literalsOf(text, event);
    for (const literal of literals) {
      const name = (reply.framing !== 'whole' && !literal.isKey && joinedTextName(event, literal.path)) || literal;
      addTo(lanes, name, { frame, literal, length: literal.value.length });
    }
    return numberEdits(text, literals, presentOf, ({ path }) => isInArguments(path));
  });
  for (const pieces of lanes.values()) {
    const text = pieces.map(({ literal }) => literal.value).join('');
    if (!/^\s*\{/.test(text) || tryParse(text) === undefined) continue;
    spread(numberEdits(text, literalsOf(text), presentOf), pieces, ({ frame, literal }, own) => {
      byFrame[frame]?.push(...editsInText(reply.frames[frame] as string, literal, own));
    });
  }
  const edit = (frame: string, index: number): string =>
    applyEdits(frame, byFrame[index]?.sort((a, b) => a.start - b.start) ?? []);
  return { ...reply, frames: reply.frames.map(edit) };
}
