import { RECORDED_TOOLS, type Recording, SOCKET } from '../../../core/exchange.js';
import { type Json, textAt } from '../../../core/json.js';
import { Memo } from '../../../core/memo.js';
import { Answer } from '../../../core/step.js';
import { sumOf } from '../../../core/sum.js';
import { dialectOf } from '../../../dialects/choose.js';
import { toolsOf } from '../../../dialects/conversation.js';
import { inOrder } from '../../../trajectory/timeline.js';
import { type Said, toolLabel, turnsOf } from '../../../trajectory/turns.js';
import { eventsOf } from '../../../wire/event.js';
import type { Tool, Turns, ViewTurn } from '../api.js';
import { imageOf, type Picture, picturesOf } from './images.js';
import { charsOf, partsOf } from './parts.js';

/** A trajectory's turns, with indexes that count within it. */
export type TrajectoryView = Pick<Turns, 'turns' | 'toolSets'>;
type ViewedExchange = Said & Pick<Recording, 'id' | 'acceptedAt' | 'imported' | 'forkOf'> & { world: { now: number } };

function firstTokenMs({ request, reply }: Said): number | undefined {
  const [answer, dialect] = [new Answer(), dialectOf(request)];
  const first = eventsOf(reply).findIndex(({ data }) => {
    if (data) dialect.read(data, answer);
    return answer.steps.length > 0;
  });
  return reply.times[first];
}

const toolOf = (definition: Json): Tool => ({
  name: toolLabel(definition),
  description:
    textAt(definition, 'description') ??
    textAt(definition, 'function', 'description') ??
    textAt(definition, 'toolSpec', 'description'),
  definition,
});

/** Numbers texts in the order in which they first come. */
function numberIn(numbers: Map<string, number>, text: string): number {
  if (!numbers.has(text)) numbers.set(text, numbers.size);
  return numbers.get(text) as number;
}

/** The images that a request adds. A second copy of an earlier image counts as added. */
function added(pictures: Picture[], before: Picture[]): Picture[] {
  const left = new Map<string, number>();
  for (const { key } of before) left.set(key, (left.get(key) ?? 0) + 1);
  return pictures.filter(({ key }) => {
    const count = left.get(key) ?? 0;
    left.set(key, count - 1);
    return count <= 0;
  });
}

/** `addressOf` gives the query under which an exchange's images are fetched. */
export function viewTurns(
  file: string,
  exchanges: readonly ViewedExchange[],
  addressOf: (id: string) => Record<string, string>,
): TrajectoryView {
  const toolSets: Tool[][] = [];
  const toolNumbers = new Map<string, number>();
  const setNumbers = new Map<string, number>();
  const numbered = new Memo<number>();
  const held: { set: string; settings: string; pictures: Picture[] }[] = [];
  const turns = turnsOf(exchanges).map(({ outcome, tools: _, ...turn }, index): ViewTurn => {
    const exchange = exchanges[index] as ViewedExchange;
    const { id, request, world, acceptedAt, imported, forkOf } = exchange;
    const [tools, parts] = [toolsOf(request), partsOf(request)];
    const set = tools.map((tool) => numbered.get(tool, () => numberIn(toolNumbers, JSON.stringify(tool)))).join();
    const before = held[turn.follows ?? -1];
    const setIndex = set === (before?.set ?? '') ? undefined : numberIn(setNumbers, set);
    if (setIndex !== undefined) toolSets[setIndex] ??= tools.map(toolOf);
    const pictures = picturesOf(exchange, parts);
    const settings = JSON.stringify([turn.target, turn.parameters]);
    held.push({ set, settings, pictures: [...pictures.sent, ...pictures.answer] });
    const [sent = [], answer = []] = [added(pictures.sent, before?.pictures ?? []), pictures.answer].map((list) =>
      list.map((picture) => imageOf(picture, addressOf(id))),
    );
    return {
      id,
      file,
      ...turn,
      acceptedAt,
      imported,
      forkOf,
      parameters: settings === before?.settings ? undefined : turn.parameters,
      isRecordedTool: (turn.kind === 'mcp' && turn.route === RECORDED_TOOLS) || undefined,
      isSocket: request.method === SOCKET || undefined,
      tools: setIndex,
      images: sent.length || answer.length ? { sent, answer } : undefined,
      startedAt: world.now,
      firstTokenMs: (turn.isAnswered ? firstTokenMs(exchange) : undefined) ?? turn.ms,
      contextChars: sumOf(parts, charsOf),
    };
  });
  return { turns, toolSets };
}

/** Several trajectories as one list, in the order of `reprise show`. */
export function together(
  files: (TrajectoryView & { location: string; recordings: readonly Recording[] })[],
): TrajectoryView {
  const sorted = files.toSorted((a, b) => (a.turns[0]?.startedAt ?? 0) - (b.turns[0]?.startedAt ?? 0));
  const rows = inOrder(sorted, (file) => file.turns.map((turn) => ({ turn, file })));
  const places = new Map<ViewTurn | undefined, number>(rows.map(({ turn }, index) => [turn, index]));
  const [conversations, sets] = [new Map<string, number>(), new Map<string, number>()];
  const toolSets: Tool[][] = [];
  const turns = rows.map(({ turn, file }) => {
    const set = file.toolSets[turn.tools ?? -1];
    const tools = set && numberIn(sets, JSON.stringify(set));
    if (set) toolSets[tools as number] = set;
    const conversation =
      turn.conversation === undefined ? undefined : numberIn(conversations, `${turn.conversation} ${turn.file}`);
    return { ...turn, tools, conversation, follows: places.get(file.turns[turn.follows ?? -1]) };
  });
  return { turns, toolSets };
}
