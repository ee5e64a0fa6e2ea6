import type { Edit } from '../core/edit.js';
import { isGeneration } from '../dialects/choose.js';
import { closingQuote } from '../wire/json-literals.js';
import { findPaths, type Landing, moveEdits, normalPath } from './paths.js';
import type { Replacer, ReplyContext } from './replacers.js';

interface PathMove {
  /** The present folder. */
  folder: string;
  /** How many segments of the path lie below it. */
  kept: number;
  /** True for a recorded folder such as `/app`, which is too common a string to be replaced outside a tool call. */
  isOnlyInCalls: boolean;
}

/**
 * Gives the landing at each index of a text, asked from left to right. Quotes inside braces are a string even where the whole is
 * not JSON: a fenced block, a script, two calls in a row, or arguments that were cut off.
 */
function landingsIn(text: string): (index: number) => Landing {
  let [next, depth] = [0, 0];
  return (index) => {
    if (text.endsWith('file://', index)) return 'url';
    for (; next < index; next++) {
      if (text[next] === '{') depth++;
      else if (depth && text[next] === '}') depth--;
      else if (depth && text[next] === '"') next = closingQuote(text, next + 1);
    }
    return next > index ? 'string' : 'text';
  };
}

/** By each path as the reply spells it. */
function movesOf({ reply, pairing }: ReplyContext): Map<string, PathMove> {
  const moves = new Map<string, PathMove>();
  if (!reply.paths.length) return moves;
  const folderOf = reply.shown.folders(pairing);
  for (const spelled of reply.paths) {
    const path = normalPath(spelled);
    for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) {
      const [recorded, folder] = [path.slice(0, end), folderOf(path.slice(0, end))];
      if (folder === undefined) continue;
      const isCommon = !recorded.lastIndexOf('/') && !reply.recording.world.folders.temp?.includes(recorded);
      const isOnlyInCalls = isCommon && isGeneration(reply.print.dialect);
      if (folder !== recorded)
        moves.set(spelled, { folder, kept: path.slice(end).split('/').length - 1, isOnlyInCalls });
      break;
    }
  }
  return moves;
}

export function replacePaths(context: ReplyContext): Replacer {
  const { reply } = context;
  const changes = movesOf(context);
  const edits = (text: string): Edit[] => {
    const landingAt = landingsIn(text);
    return findPaths(text, reply.unusual).flatMap(({ start, end }) => {
      const spelled = text.slice(start, end);
      const move = changes.get(spelled);
      if (!move || (move.isOnlyInCalls && !reply.callTexts().has(text))) return [];
      const edits = moveEdits(spelled, move.folder, move.kept, landingAt(start));
      return edits.map((edit) => ({ ...edit, start: start + edit.start, end: start + edit.end }));
    });
  };
  return { changes, edits };
}
