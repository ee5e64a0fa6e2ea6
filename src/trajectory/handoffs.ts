import { grouped } from '../core/grouped.js';
import { isObject, textAt } from '../core/json.js';
import type { ToolCall } from './calls.js';
import type { Turn } from './turns.js';

export interface Handoff {
  /** Null for the first agent, if nothing names it. */
  from: string | null;
  to: string;
  /** `transfer` gives the conversation away. `delegate` starts another and waits for it. `return` gives it back. */
  kind: 'transfer' | 'delegate' | 'return';
  turn: number;
}

export interface HandoffOptions {
  /** The agent that the run starts with. */
  root?: string;
  /** Tools that stand for an agent, each with that agent's name. */
  tools?: Record<string, string>;
}

type HandoffTarget = Pick<Handoff, 'to' | 'kind'>;

/** Frameworks turn `Billing Agent` into `billing_agent` or `Billing_Agent`, and `Crédit` into `Cr_dit`. */
export const agentKey = (name: string): string =>
  name.toLowerCase().replace(/(?:[^\p{L}\p{N}]|[\u00c0-\u024f])+/gu, '_');

const FORMS: { tool: RegExp; kind: Handoff['kind']; to(call: ToolCall, suffix?: string): string | undefined }[] = [
  // Google ADK.
  {
    tool: /^transfer_to_agent$/,
    kind: 'transfer',
    to: (call) => textAt(call.arguments, 'agent_name') ?? textAt(call.arguments, 'agentName'),
  },
  // The OpenAI Agents SDK, and LangGraph's supervisor and swarm.
  { tool: /^transfer_to_(.+)$/, kind: 'transfer', to: (_, suffix) => suffix },
  { tool: /^transfer_back_to_(.+)$/, kind: 'return', to: (_, suffix) => suffix },
  // Claude Code, which has a default, and others that took its tool.
  {
    tool: /^(?:Task|Agent|task)$/,
    kind: 'delegate',
    to: ({ name, arguments: given }) =>
      textAt(given, 'subagent_type') ?? (name !== 'task' && textAt(given, 'prompt') ? 'general-purpose' : undefined),
  },
];
const ADK_NAME = /You are an agent\. Your internal name is "([^"]+)"/;

function targetOf(call: ToolCall, tools: HandoffOptions['tools'] = {}): HandoffTarget | undefined {
  const named = Object.entries(tools).find(([tool]) => agentKey(tool) === agentKey(call.name));
  if (named) return { to: named[1], kind: 'delegate' };
  for (const form of FORMS) {
    const match = form.tool.exec(call.name);
    const to = match && form.to(call, match[1]);
    if (to) return { to, kind: form.kind };
  }
  return undefined;
}

/** A delegate's task is the longest argument of the call. */
function taskOf({ arguments: given }: ToolCall): string {
  const texts = (isObject(given) ? Object.values(given) : [given]).filter((value) => typeof value === 'string');
  return texts.sort((a, b) => b.length - a.length)[0] ?? '';
}

/** A hand-off whose target has not spoken yet. */
interface PendingHandoff {
  handoff: Handoff;
  call: ToolCall;
}

/** A sub-agent's conversation opens with its task. One task may hold another, so the longest counts. */
function delegateIn({ sent }: Turn, waiting: PendingHandoff[]): PendingHandoff | undefined {
  const isSent = (task: string): boolean =>
    !!task && sent.some(({ kind, text }) => kind === 'user' && text.includes(task));
  return waiting
    .filter(({ handoff, call }) => handoff.kind === 'delegate' && isSent(taskOf(call)))
    .sort((a, b) => taskOf(b.call).length - taskOf(a.call).length)[0];
}

interface Speaker {
  agent: string | null;
  system: string;
  tools: string;
}

/** The hand-offs in order. Requests rarely name their agent, so `from` is worked out from the hand-offs before. */
export function handoffsOf(
  { turns, calls }: { turns: readonly Turn[]; calls: readonly ToolCall[] },
  { root, tools }: HandoffOptions = {},
): Handoff[] {
  const handoffs: Handoff[] = [];
  const byTurn = grouped(calls, ({ turn }) => turn);
  const speakers: Speaker[] = [];
  const bySetup = new Map<string, string | null>();
  const byConversation = new Map<number | undefined, string | null>();
  const ignored = new Set<Handoff>();
  let waiting: PendingHandoff[] = [];

  /** `named` is the agent's name, if the request gives it. */
  function arrival(turn: Turn, index: number, named?: string): Handoff | undefined {
    const isNew = turn.follows === undefined;
    const isOwn = ({ turn: made }: ToolCall): boolean => turns[made]?.conversation === turn.conversation;
    waiting = waiting.filter(({ call }) => (call.resultTurn ?? index) >= index);
    const transfers = waiting.filter(({ handoff }) => handoff.kind !== 'delegate');
    const found =
      (isNew ? delegateIn(turn, waiting) : undefined) ??
      transfers.find(({ handoff }) => handoff.to === named) ??
      transfers.find(({ call }) => call.resultTurn === index) ??
      // An input filter may have taken the call out of the history.
      transfers.find(({ call }) => call.resultTurn === undefined && (isNew || isOwn(call)));
    // Of several transfers in one reply, a framework follows one, unless each gets a request of its own.
    if (found && transfers.includes(found)) {
      const rivals = transfers.filter(({ call }) => call !== found.call && call.turn === found.call.turn);
      for (const { handoff, call } of rivals) if ((call.resultTurn ?? index) === index) ignored.add(handoff);
    }
    waiting = waiting.filter((each) => each !== found && !ignored.has(each.handoff));
    return found?.handoff;
  }

  for (const [index, turn] of turns.entries()) {
    if (turn.kind !== 'model' || !turn.isAnswered) continue;
    const before = speakers[turn.follows ?? -1];
    const prompts = turn.sent.filter(({ kind }) => kind === 'system').map(({ text }) => text);
    const system = prompts.join('\n') || before?.system || '';
    const offered = turn.tools?.join() ?? before?.tools ?? '';
    const setup = system || offered ? `${system}\0${offered}` : undefined;
    let current = byConversation.get(turn.conversation) ?? root ?? null;
    // LangGraph writes the way back into the history itself; no model asks for it.
    const back = turn.sent.findLast(({ kind, name }) => kind === 'call' && name?.startsWith('transfer_back_to_'));
    const returned = back && before && targetOf({ name: back.name as string, arguments: {}, turn: index });
    if (returned) handoffs.push({ from: current, ...returned, turn: index });
    if (setup && bySetup.has(setup)) current = bySetup.get(setup) ?? null;
    const named = ADK_NAME.exec(system)?.[1];
    const arrived = arrival(turn, index, named);
    const agent = named ?? returned?.to ?? arrived?.to ?? current;
    speakers[index] = { agent, system, tools: offered };
    byConversation.set(turn.conversation, agent);
    if (setup && !bySetup.has(setup)) bySetup.set(setup, agent);
    for (const call of byTurn.get(index) ?? []) {
      const target = targetOf(call, tools);
      if (!target) continue;
      const handoff = { from: agent, ...target, turn: index };
      handoffs.push(handoff);
      waiting.push({ handoff, call });
    }
  }
  return handoffs.filter((handoff) => !ignored.has(handoff));
}
