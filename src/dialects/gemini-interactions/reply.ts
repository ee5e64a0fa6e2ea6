import type { Reply, Request } from '../../core/exchange.js';
import { at, type Json, listAt, textAt } from '../../core/json.js';
import { CREATED_AT, type Draft, type OfferedTool, type Renderer, signatureOf } from '../scripting/draft.js';
import { deltasOf, framed, SSE_DONE, sseData, whole } from '../scripting/frames.js';

const STATUSES = { stop: 'completed', length: 'incomplete', 'tool-calls': 'requires_action' };

const event = (event_type: string, data: object): string => `event: ${event_type}\n${sseData({ ...data, event_type })}`;

export const errorEvent = (error: object): string => event('error', { error });

/** A step when it is done and when it starts, and the deltas between the two. */
interface OutputStep {
  done: object;
  start: object;
  deltas: object[];
}

const textBlock = (text: string): object => ({ type: 'text', text });

function stepsOf(draft: Draft): OutputStep[] {
  const { reasoning, calls } = draft;
  const text = draft.text + draft.refusal;
  const signature = signatureOf(draft);
  const thought = {
    done: { type: 'thought', signature, summary: [textBlock(reasoning)] },
    start: { type: 'thought' },
    deltas: [
      ...deltasOf(reasoning).map((piece) => ({ type: 'thought_summary', content: textBlock(piece) })),
      { type: 'thought_signature', signature },
    ],
  };
  const output = {
    done: { type: 'model_output', content: [textBlock(text)] },
    start: { type: 'model_output' },
    deltas: deltasOf(text).map(textBlock),
  };
  return [
    ...(reasoning ? [thought] : []),
    ...(text ? [output] : []),
    ...calls.map(({ id, name, text: json, value }) => ({
      done: { type: 'function_call', id, name, arguments: value },
      start: { type: 'function_call', id, name, arguments: {} },
      deltas: deltasOf(json).map((piece) => ({ type: 'arguments_delta', arguments: piece })),
    })),
  ];
}

/** This API has no status for a blocked answer or a broken call. It reports each as an error. */
const BLOCKED = { code: 'safety', message: 'The request was blocked for safety reasons.' };
const MALFORMED = { code: 'malformed_function_call', message: 'The model made a function call that cannot be parsed.' };

function render(draft: Draft, { body }: Request): Reply {
  const { finish, input, output, reasoningTokens } = draft;
  const steps = stepsOf(draft);
  const agent = textAt(body, 'agent');
  const begun = {
    id: `v1_${draft.seed.slice(0, 48)}`,
    object: 'interaction',
    status: 'in_progress',
    ...(agent ? { agent } : { model: draft.model }),
  };
  const interaction = finish !== 'content-filter' && {
    ...begun,
    status: STATUSES[finish],
    created: CREATED_AT,
    updated: CREATED_AT,
    usage: {
      total_tokens: input + output,
      total_input_tokens: input,
      total_cached_tokens: 0,
      total_output_tokens: output - reasoningTokens,
      total_tool_use_tokens: 0,
      total_thought_tokens: reasoningTokens,
    },
  };
  if (at(body, 'stream') !== true) {
    if (!interaction) return whole({ error: BLOCKED }, 400);
    // A stream passes broken arguments on as they are. A whole step has only an object to put them in.
    if (draft.calls.some(({ value }) => !value)) return whole({ error: MALFORMED }, 400);
    return whole({ ...interaction, steps: steps.map(({ done }) => done) });
  }
  return framed('sse', [
    event('interaction.created', { interaction: begun }),
    event('interaction.status_update', { interaction_id: begun.id, status: begun.status }),
    ...steps.flatMap(({ start, deltas }, index) => [
      event('step.start', { index, step: start }),
      ...deltas.map((delta) => event('step.delta', { index, delta })),
      event('step.stop', { index }),
    ]),
    ...(interaction
      ? [event('interaction.completed', { interaction }), `event: done\n${SSE_DONE}`]
      : [errorEvent(BLOCKED)]),
  ]);
}

function forcedTools(body: Json): OfferedTool[] {
  const choice = at(body, 'generation_config', 'tool_choice');
  if ((at(choice, 'allowed_tools', 'mode') ?? choice) !== 'any') return [];
  const allowed = listAt(choice, 'allowed_tools', 'tools');
  return listAt(body, 'tools')
    .filter((tool) => at(tool, 'type') === 'function')
    .map((tool) => ({ name: textAt(tool, 'name'), schema: at(tool, 'parameters') }))
    .filter(({ name = '' }) => !allowed.length || allowed.includes(name));
}

export const renderer: Renderer = { callPrefix: '', forcedTools, render };
