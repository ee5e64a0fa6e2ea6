import { applyEdits, type Edit, eachMatch } from '../core/edit.js';
import type { Reply } from '../core/exchange.js';
import { addTo } from '../core/grouped.js';
import { tryParse } from '../core/json.js';
import { eventsOf } from '../wire/event.js';
import { editsInText, type Literal, literalsOf } from '../wire/json-literals.js';
import { isInArguments, joinedTextName, spread } from '../wire/reply-text.js';

const NUMBER = /[\d.eE+-]+/g;

/** Edits for the numbers that follow the chosen strings of JSON text. */
function numberEdits(
  text: string,
  literals: Literal[],
  numbers: Map<string, string>,
  isChosen: (literal: Literal) => boolean = () => true,
): Edit[] {
  const edits: Edit[] = [];
  for (const [index, literal] of literals.entries()) {
    if (!isChosen(literal)) continue;
    eachMatch(NUMBER, text.slice(literal.end, literals[index + 1]?.start), ({ 0: number, index: offset }) => {
      const [start, present] = [literal.end + offset, numbers.get(number)];
      if (present) edits.push({ start, end: start + number.length, text: present });
    });
  }
  return edits;
}

/** Replaces bound values where a tool call gives them as JSON numbers. Counts and indexes of the provider's stay. */
export function withNumbers(reply: Reply, numbers: Map<string, string>): Reply {
  const lanes = new Map<string | Literal, { frame: number; literal: Literal; length: number }[]>();
  const byFrame = eventsOf(reply).map((event, frame) => {
    const text = reply.frames[frame] as string;
    const literals = event.data === undefined ? [] : literalsOf(text, event);
    for (const literal of literals) {
      const name = (reply.framing !== 'whole' && !literal.isKey && joinedTextName(event, literal.path)) || literal;
      addTo(lanes, name, { frame, literal, length: literal.value.length });
    }
    return numberEdits(text, literals, numbers, ({ path }) => isInArguments(path));
  });
  for (const pieces of lanes.values()) {
    const text = pieces.map(({ literal }) => literal.value).join('');
    if (!/^\s*\{/.test(text) || tryParse(text) === undefined) continue;
    spread(numberEdits(text, literalsOf(text), numbers), pieces, ({ frame, literal }, own) => {
      byFrame[frame]?.push(...editsInText(reply.frames[frame] as string, literal, own));
    });
  }
  const edit = (frame: string, index: number): string =>
    applyEdits(frame, byFrame[index]?.sort((a, b) => a.start - b.start) ?? []);
  return { ...reply, frames: reply.frames.map(edit) };
}
