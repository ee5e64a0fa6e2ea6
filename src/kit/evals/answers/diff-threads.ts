import { applyEdits } from '../../../core/edit.js';
import { type Folders, MCP, type Recording, type World } from '../../../core/exchange.js';
import { grouped } from '../../../core/grouped.js';
import { isObject, type Json, mapChildren, without } from '../../../core/json.js';
import { isFromModel, type Step } from '../../../core/step.js';
import { isJudging } from '../../../dialects/judging.js';
import { findTimes, isNow } from '../../../match/clock.js';
import { findPorts, findUuids } from '../../../match/slots.js';
import { type Turn, turnsOf } from '../../../trajectory/turns.js';
import { eventsOf } from '../../../wire/event.js';
import { bodyBytes } from '../../../wire/framer.js';
import { stringifyExactly } from '../../../wire/json-number.js';
import { searchFor } from './literals.js';

/** What is compared as one: a conversation, a call to an MCP server, or an exchange with another API. */
export interface Thread {
  cassette: string;
  file: string;
  /** `model`, or what was called. Only threads of one kind are paired. */
  kind: string;
  models: string[];
  tools: string[];
  steps: Step[];
  finish?: string;
  /** Identifies the recording of its last turn, in any copy of the file. A baseline has none. */
  recording?: string;
  /** Its ids, ports, folders and readings of the clock, each with its kind. */
  chance: Record<string, string>;
}

const PROVIDER_ID = /\b(?:call|toolu|srvtoolu|tooluse|msg|resp|req|fc|chatcmpl|run|thread|file)[_-](?=\w*\d)\w{12,}/g;
const ENVELOPE =
  /^(?:id|(?:request|response|event|item|session)_?id|created(?:_?at)?|timestamp|usage|system_fingerprint)$/i;

function chanceIn(steps: Step[], worlds: World[]): Thread['chance'] {
  const found = new Map<string, string>();
  // A later turn's "now" reaches back to the start of its take, so each hour's first and last turn are enough.
  const hours = grouped(worlds, ({ now, takeStart }) => `${takeStart} ${Math.floor(now / 3_600_000)}`);
  const moments = [...hours.values()].flatMap((own) => [own[0], own.at(-1)] as World[]);
  for (const { text } of steps) {
    for (const { start, end } of findUuids(text)) found.set(text.slice(start, end), 'id');
    for (const [id] of text.matchAll(PROVIDER_ID)) found.set(id, 'id');
    for (const { start, end } of findPorts(text)) found.set(`:${text.slice(start, end)}`, 'port');
    for (const { start, end } of findTimes(text)) {
      const time = text.slice(start, end);
      if (!found.has(time) && moments.some((world) => isNow(time, world))) found.set(time, 'now');
    }
  }
  const folders: Folders = worlds[0]?.folders ?? {};
  for (const [kind, paths] of Object.entries(folders))
    for (const folder of paths ?? [])
      if (folder.length > 1 && steps.some(({ text }) => text.includes(folder))) found.set(folder, kind);
  return Object.fromEntries(found);
}

function kindOf({ kind, route, target }: Turn): string {
  if (kind === 'model') return kind;
  return kind === 'mcp' ? `${MCP} ${route}` : target;
}

/** A request begins with the last reply as the client has it. If that is not as recorded, it is still no new prompt. */
function withoutEcho(sent: Step[]): Step[] {
  const end = sent.findIndex((step) => step.kind !== 'system' && !isFromModel(step));
  return sent.filter((step, index) => !isFromModel(step) || (end >= 0 && index > end));
}

/** `worlds` and `recordings` have one for each turn. Token counts, MCP's handshake and its lists are left out. */
export function threadsOfTurns(
  turns: Turn[],
  worlds: World[],
  cassette: string,
  file: string,
  recordings: string[] = [],
): Thread[] {
  const compared = [...turns.entries()].filter(
    ([, { kind, sent }]) => kind !== 'count' && (kind !== 'mcp' || sent[0]?.kind === 'call'),
  );
  const groups = grouped(compared, ([index, { kind, conversation }]) =>
    kind === 'model' ? `conversation ${conversation}` : `turn ${index}`,
  );
  return [...groups.values()].map((group) => {
    const own = group.map(([, turn]) => turn);
    const last = own.at(-1) as Turn;
    const steps = own.flatMap(({ kind, sent, answer, isAnswered, follows, alternatives = [] }): Step[] => {
      if (kind === 'model') {
        // Examples and quoted replies are part of the prompt.
        const prompt = (follows === undefined ? sent : withoutEcho(sent)).map(
          (step): Step => (step.kind === 'system' || step.kind === 'result' ? step : { kind: 'user', text: step.text }),
        );
        const said = [answer, ...alternatives.map((choice) => choice.answer)].flat();
        return [...prompt, ...(isAnswered ? said.filter((step) => step.kind !== 'reasoning') : [])];
      }
      const call = sent.map((step): Step => (kind === 'mcp' ? step : { kind: 'user', text: step.text }));
      return [...call, ...answer.map(({ text }): Step => ({ kind: 'assistant', text }))];
    });
    return {
      cassette,
      file,
      kind: kindOf(last),
      models: [...new Set(own.flatMap(({ model }) => model ?? []))],
      tools: [...new Set(own.flatMap(({ tools }) => tools ?? []))].sort(),
      steps: steps.map(({ kind, name, text }) => ({ kind, name, text })),
      finish: last.isAnswered ? (last.finish ?? 'stop') : `status ${last.status}`,
      recording: recordings[group.at(-1)?.[0] ?? -1],
      chance: chanceIn(
        steps,
        group.map(([index]) => worlds[index] as World),
      ),
    };
  });
}

const bare = (value: Json): Json =>
  isObject(value)
    ? without(value, ...Object.keys(value).filter((key) => ENVELOPE.test(key)))
    : mapChildren(value, bare);

export function threadsOf(all: readonly Recording[], cassette: string, file: string): Thread[] {
  const recordings = all.filter(({ request }) => !isJudging(request));
  const turns = turnsOf(recordings).map((turn, index): Turn => {
    const { reply } = recordings[index] as Recording;
    if (turn.answer[0]?.name !== 'body') return turn;
    // No dialect read it. For a model, that is an empty answer.
    if (turn.kind === 'model') return { ...turn, answer: [] };
    const data = reply.framing === 'base64' ? [] : [...eventsOf(reply)].flatMap((event) => event.data ?? []);
    const raw = reply.framing === 'base64' ? bodyBytes(reply).toString('base64') : reply.frames.join('');
    return { ...turn, answer: [{ kind: 'assistant', text: data.length ? stringifyExactly(bare(data)) : raw }] };
  });
  const worlds = recordings.map(({ world }) => world);
  return threadsOfTurns(
    turns,
    worlds,
    cassette,
    file,
    recordings.map(({ id, world }) => `${id} ${world.now}`),
  );
}

/**
 * A thread's steps, with markers in place of values that vary by run, such as ids and times. A value that `other` also
 * has is kept. Ids are numbered, so that picking another id from a list is still a difference.
 */
export function steadySteps({ steps, chance }: Thread, other?: Thread): Step[] {
  const values = Object.keys(chance);
  if (!values.length) return steps;
  const find = searchFor(values);
  const shared = new Set(other?.steps.flatMap((step) => find(step.text).map(({ text }) => text)));
  let ids = 0;
  const marks = new Map<string, string>();
  for (const [value, kind] of Object.entries(chance)) {
    if (shared.has(value) && (kind === 'id' || kind === 'now')) continue;
    if (kind === 'id') marks.set(value, `<id ${++ids}>`);
    else marks.set(value, kind === 'port' ? ':<port>' : `<${kind}>`);
  }
  return steps.map((step) => {
    const edits = find(step.text).map((span) => ({ ...span, text: marks.get(span.text) ?? span.text }));
    return { ...step, text: applyEdits(step.text, edits) };
  });
}
