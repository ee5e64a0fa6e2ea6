import {
  type Exchange,
  MCP,
  type Outcome,
  type Recording,
  type Reply,
  type Request,
  targetOf,
} from '../core/exchange.js';
import { at } from '../core/json.js';
import type { Step } from '../core/step.js';
import { answerOf, modelOf, stepsOf, toolName, toolsOf, viewOf } from '../dialects/conversation.js';
import { subjectOf } from '../dialects/mcp.js';
import { stringifyExactly } from '../wire/json-number.js';

/** An exchange in the same form for every dialect. */
export interface Turn {
  target: string;
  model?: string;
  status: number;
  ms: number;
  tokens?: Recording['tokens'];
  /** Only if they are not those of the turn before. */
  tools?: string[];
  /** What the request adds to the turn before. */
  sent: Step[];
  answer: Step[];
}

const squeezed = (text: string): string => text.replace(/\s+/g, '');

function rawRequest({ method, form, body }: Request): Step[] {
  const given =
    method !== MCP
      ? body
      : subjectOf(body)
        ? (at(body, 'params', 'arguments') ?? {})
        : (at(body, 'params') ?? at(body, 'result'));
  if (form === 'none' || given === undefined) return [];
  const name = method === MCP ? subjectOf(body) : undefined;
  return [{ kind: name ? 'call' : 'user', name: name ?? form, text: stringifyExactly(given) }];
}

export function turnsOf(recordings: readonly Pick<Recording, 'request' | 'reply'>[]): Turn[] {
  let history: Step[] = [];
  let knownTools = '';
  return recordings.map((recording) => {
    const { request, reply } = recording;
    const { tokens } = viewOf(recording);
    const steps = stepsOf(request);
    const answer = answerOf(recording).steps;
    // Clients drop reasoning and print arguments anew when they send a reply back.
    let [known, next] = [0, 0];
    for (; known < steps.length; known++, next++) {
      const step = steps[known] as Step;
      while (history[next]?.kind === 'reasoning' && step.kind !== 'reasoning') next++;
      const old = history[next];
      if (
        old?.kind !== step.kind ||
        (old.text !== step.text && squeezed(old.text || '{}') !== squeezed(step.text || '{}'))
      )
        break;
    }
    history = [...steps, ...answer];
    const tools = toolsOf(request).map(
      (tool) => toolName(tool) ?? String(Object(tool).type ?? Object.keys(Object(tool))),
    );
    const hasNewTools = tools.join() !== knownTools;
    knownTools = tools.join();
    const rawReply =
      reply.framing === 'base64' ? `[${reply.headers['content-type'] ?? 'binary'}]` : reply.frames.join('');
    return {
      target: targetOf(request),
      model: modelOf(request),
      status: reply.status,
      ms: reply.times.at(-1) ?? 0,
      tokens,
      tools: hasNewTools ? tools : undefined,
      sent: steps.length ? steps.slice(known) : rawRequest(request),
      answer: answer.length || request.method === MCP ? answer : [{ kind: 'assistant', name: 'body', text: rawReply }],
    };
  });
}

/** What was sent and answered in a take. */
export interface Trajectory {
  turns: (Turn & { outcome: Outcome })[];
}

/** `redact` makes a reply safe to show. */
export function trajectoryOf(
  journal: readonly Exchange[],
  redact: (reply: Reply, request: Request) => Reply,
): Trajectory {
  const exchanges = journal.toSorted((a, b) => a.startedAt - b.startedAt);
  const turns = turnsOf(
    exchanges.map(({ request, reply, status }) => ({
      request,
      reply: reply ? redact(reply, request) : { status, headers: {}, framing: 'whole', frames: [], times: [] },
    })),
  );
  return { turns: turns.map((turn, index) => ({ ...turn, outcome: (exchanges[index] as Exchange).outcome })) };
}
