import type { Step } from '../../../core/step.js';
import type { ViewTurn } from '../api.js';

export interface Pairs {
  resultOf: Map<Step, Step>;
  /** The results that are shown with their calls, and so not where they were sent. */
  paired: Set<Step>;
}

/** Ids may repeat from turn to turn, and some APIs have none. So a result looks only at its own turn and the one before. */
export function pairsOf(turns: ViewTurn[]): Pairs {
  const resultOf = new Map<Step, Step>();
  for (const turn of turns) {
    const before = turn.follows === undefined ? [] : (turns[turn.follows]?.answer ?? []);
    const open = before.filter((step) => step.kind === 'call' && !resultOf.has(step));
    for (const step of [...turn.sent, ...turn.answer]) {
      if (step.kind === 'call') open.push(step);
      if (step.kind !== 'result') continue;
      const at = open.findIndex((call) =>
        call.id && step.id ? call.id === step.id : !step.name || call.name === step.name,
      );
      const [call] = at < 0 ? [] : open.splice(at, 1);
      if (call) resultOf.set(call, step);
    }
  }
  return { resultOf, paired: new Set(resultOf.values()) };
}

/** What to call a turn in a list. */
export function labelOf(turn: ViewTurn): string {
  if (turn.kind === 'model') return turn.model ?? turn.target;
  return (turn.kind === 'mcp' && turn.sent.find((step) => step.kind === 'call')?.name) || targetOf(turn);
}

/** Beside a mark that says MCP, the word is not needed again. */
export const targetOf = ({ target }: ViewTurn): string => target.replace(/^MCP /, '');
