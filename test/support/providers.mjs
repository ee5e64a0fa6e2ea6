// Each provider's replies on the wire. `run` makes ids, clocks and signatures differ, and `size` is the length of a delta.
import { EventStreamCodec } from '@smithy/eventstream-codec';

export const pieces = (text, size) => text.match(new RegExp(`[^]{1,${size}}`, 'gu')) ?? [];
export const data = (value) => `data: ${typeof value === 'string' ? value : JSON.stringify(value)}\n\n`;
const named = (type, rest) => `event: ${type}\n${data({ type, ...rest })}`;
export const sse = (frames) => ({ type: 'text/event-stream', frames });
const whole = (body) => ({ type: 'application/json', frames: [JSON.stringify(body, null, 2)] });

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);
export function awsEvent(name, payload, kind = 'event') {
  const fields = { [`:${kind}-type`]: name, ':content-type': 'application/json', ':message-type': kind };
  const headers = Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, { type: 'string', value }]));
  return Buffer.from(codec.encode({ headers, body: Buffer.from(JSON.stringify(payload)) }));
}
const aws = (frames) => ({ type: 'application/vnd.amazon.eventstream', frames });

export const bytesOf = ({ frames }) => Buffer.concat(frames.map((frame) => Buffer.from(frame)));

export function send(response, { type, frames }, { end = true } = {}) {
  response.writeHead(200, { 'content-type': type });
  for (const frame of frames) response.write(frame);
  if (end) response.end();
}

/** `calls` are [name, arguments]. */
function chat({ text = '', calls = [], run = 1, size = 4, stream }) {
  const head = { id: `chatcmpl-run${run}`, created: 1700000000 + run, model: 'gpt-4o' };
  const usage = { prompt_tokens: 11, completion_tokens: 7, total_tokens: 18 };
  const finish_reason = calls.length ? 'tool_calls' : 'stop';
  const made = calls.map(([name, args], index) => ({
    id: `call_run${run}n${index}`,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  }));
  if (!stream) {
    const message = { role: 'assistant', content: text || null, tool_calls: calls.length ? made : undefined };
    return whole({ ...head, object: 'chat.completion', choices: [{ index: 0, message, finish_reason }], usage });
  }
  const chunk = (delta, reason = null) =>
    data({ ...head, object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason: reason }] });
  return sse([
    chunk({ role: 'assistant', content: '' }),
    ...pieces(text, size).map((content) => chunk({ content })),
    ...made.flatMap((call, index) => [
      chunk({ tool_calls: [{ index, ...call, function: { name: call.function.name, arguments: '' } }] }),
      ...pieces(call.function.arguments, size).map((part) =>
        chunk({ tool_calls: [{ index, function: { arguments: part } }] }),
      ),
    ]),
    chunk({}, finish_reason),
    data({ ...head, choices: [], usage }),
    data('[DONE]'),
  ]);
}

function responses({ text = '', calls = [], run = 1, size = 4, stream, previous = null }) {
  const part = { type: 'output_text', text, annotations: [] };
  const output = [
    { type: 'reasoning', id: `rs_run${run}`, summary: [], encrypted_content: btoa(`sealed ${run}`) },
    ...(text ? [{ type: 'message', id: `msg_run${run}`, role: 'assistant', content: [part] }] : []),
    ...calls.map(([name, args], index) => ({
      type: 'function_call',
      id: `fc_run${run}n${index}`,
      call_id: `call_run${run}n${index}`,
      name,
      arguments: JSON.stringify(args),
    })),
  ];
  const head = { id: `resp_run${run}`, object: 'response', created_at: run, previous_response_id: previous };
  const response = { ...head, status: 'completed', output, usage: { input_tokens: 11, output_tokens: 7 } };
  if (!stream) return whole(response);
  const events = output.flatMap((item, output_index) => {
    const place = { item_id: item.id, output_index };
    const inPart = { ...place, content_index: 0 };
    const empty = item.content ? { content: [] } : item.arguments ? { arguments: '' } : {};
    return [
      ['output_item.added', { output_index, item: { ...item, ...empty } }],
      ...(item.content ? [['content_part.added', { ...inPart, part: { ...part, text: '' } }]] : []),
      ...pieces(item.content ? text : '', size).map((delta) => ['output_text.delta', { ...inPart, delta }]),
      ...pieces(item.arguments ?? '', size).map((delta) => ['function_call_arguments.delta', { ...place, delta }]),
      ['output_item.done', { output_index, item }],
    ];
  });
  return sse(
    [
      ['created', { response: { ...head, status: 'in_progress', output: [] } }],
      ...events,
      ['completed', { response }],
    ].map(([type, rest], sequence_number) => named(`response.${type}`, { sequence_number, ...rest })),
  );
}

function anthropicEvents({ text = '', calls = [], run = 1, size = 4 }) {
  const content = [
    { type: 'thinking', thinking: 'Let me see.', signature: btoa(`signed ${run}`) },
    ...(text ? [{ type: 'text', text }] : []),
    ...calls.map(([name, input], index) => ({ type: 'tool_use', id: `toolu_run${run}n${index}`, name, input })),
  ];
  const stop_reason = calls.length ? 'tool_use' : 'end_turn';
  const usage = { input_tokens: 11, output_tokens: 7 };
  const message = { id: `msg_run${run}`, type: 'message', role: 'assistant', content, stop_reason, usage };
  const blocks = content.flatMap((block, index) => {
    const [empty, type, key, full] = {
      thinking: [{ thinking: '', signature: '' }, 'thinking_delta', 'thinking', block.thinking],
      text: [{ text: '' }, 'text_delta', 'text', block.text],
      tool_use: [{ input: {} }, 'input_json_delta', 'partial_json', JSON.stringify(block.input)],
    }[block.type];
    const deltas = pieces(full, size).map((piece) => ({ type, [key]: piece }));
    if (block.signature) deltas.push({ type: 'signature_delta', signature: block.signature });
    return [
      ['content_block_start', { index, content_block: { ...block, ...empty } }],
      ...deltas.map((delta) => ['content_block_delta', { index, delta }]),
      ['content_block_stop', { index }],
    ];
  });
  const events = [
    ['message_start', { message: { ...message, content: [], stop_reason: null } }],
    ...(size % 2 ? [['ping', {}]] : []),
    ...blocks,
    ['message_delta', { delta: { stop_reason }, usage }],
    ['message_stop', {}],
  ];
  return { message, events };
}

function anthropic(answer) {
  const { message, events } = anthropicEvents(answer);
  return answer.stream ? sse(events.map(([type, rest]) => named(type, rest))) : whole(message);
}

function bedrockInvoke(answer) {
  const events = anthropicEvents(answer).events.map(([type, rest]) => Buffer.from(JSON.stringify({ type, ...rest })));
  return aws(
    events.map((bytes) => awsEvent('chunk', { bytes: bytes.toString('base64'), p: 'abc'.repeat(answer.run ?? 1) })),
  );
}

function geminiChunks({ text = '', calls = [], run = 1, size = 4, stream }) {
  const parts = [
    ...pieces(text, stream ? size : 1e6).map((piece) => ({ text: piece })),
    ...calls.map(([name, args]) => ({ functionCall: { name, args }, thoughtSignature: btoa(`signed ${name} ${run}`) })),
  ];
  const groups = stream ? parts.map((part) => [part]) : [parts];
  return groups.map((group, index) => ({
    candidates: [
      { content: { role: 'model', parts: group }, index: 0, finishReason: groups[index + 1] ? undefined : 'STOP' },
    ],
    usageMetadata: { promptTokenCount: 11, candidatesTokenCount: groups[index + 1] ? index : 7 },
    responseId: `gemini-run${run}`,
  }));
}

function gemini(answer) {
  const chunks = geminiChunks(answer);
  return answer.stream ? sse(chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\r\n\r\n`)) : whole(chunks[0]);
}

function geminiArray(answer) {
  const frames = geminiChunks(answer).map((chunk, index) => (index ? ',\r\n' : '[') + JSON.stringify(chunk, null, 2));
  return { type: 'application/json', frames: [...frames, '\n]'] };
}

function converse({ text = '', calls = [], run = 1, size = 4 }) {
  const delta = (contentBlockIndex, value) => ['contentBlockDelta', { contentBlockIndex, delta: value }];
  const events = [
    ['messageStart', { role: 'assistant' }],
    ...pieces(text, size).map((piece) => delta(0, { text: piece })),
    ...calls.flatMap(([name, args], index) => [
      [
        'contentBlockStart',
        { contentBlockIndex: index + 1, start: { toolUse: { toolUseId: `run${run}n${index}`, name } } },
      ],
      ...pieces(JSON.stringify(args), size).map((input) => delta(index + 1, { toolUse: { input } })),
    ]),
    ['messageStop', { stopReason: 'end_turn' }],
    ['metadata', { usage: { inputTokens: 11, outputTokens: 7 }, metrics: { latencyMs: run } }],
  ];
  return aws(events.map(([name, payload]) => awsEvent(name, { ...payload, p: 'abc'.repeat(run) })));
}

function ollama({ text = '', calls = [], run = 1, size = 4 }) {
  const line = (message, rest) =>
    `${JSON.stringify({ created_at: `2027-01-0${run}T00:00:00Z`, message: { role: 'assistant', content: '', ...message }, done: false, ...rest })}\n`;
  const frames = [
    ...pieces(text, size).map((content) => line({ content })),
    ...calls.map(([name, args], index) => line({ tool_calls: [{ function: { index, name, arguments: args } }] })),
    line({}, { done: true, total_duration: run, eval_duration: run, prompt_eval_count: 11, eval_count: 7 }),
  ];
  return { type: 'application/x-ndjson', frames };
}

function cohere({ text = '', calls = [], run = 1, size = 4 }) {
  const delta = (type, index, message) => named(type, { index, delta: { message } });
  return sse([
    named('message-start', { id: `cohere-run${run}` }),
    ...pieces(text, size).map((piece) => delta('content-delta', 0, { content: { text: piece } })),
    ...calls.flatMap(([name, args], index) => [
      delta('tool-call-start', index, { tool_calls: { id: `run${run}n${index}`, function: { name, arguments: '' } } }),
      ...pieces(JSON.stringify(args), size).map((piece) =>
        delta('tool-call-delta', index, { tool_calls: { function: { arguments: piece } } }),
      ),
    ]),
    named('message-end', {
      delta: { finish_reason: 'COMPLETE', usage: { billed_units: { input_tokens: 11, output_tokens: 7 } } },
    }),
  ]);
}

/** The deltas of parallel calls take turns, as only their ids tell them apart. */
function gateway({ text = '', calls = [], run = 1, size = 4, stream }) {
  const made = calls.map(([toolName, args], index) => ({
    type: 'tool-call',
    toolCallId: `call_run${run}n${index}`,
    toolName,
    input: JSON.stringify(args),
  }));
  const ending = {
    finishReason: { unified: calls.length ? 'tool-calls' : 'stop', raw: 'completed' },
    usage: { inputTokens: { total: 11, noCache: 11 }, outputTokens: { total: 7, text: 7 } },
    providerMetadata: { gateway: { generationId: `gen_run${run}` } },
  };
  if (!stream) return whole({ content: [...(text ? [{ type: 'text', text }] : []), ...made], ...ending });
  const id = `msg_run${run}`;
  const said = pieces(text, size).map((delta) => ({ type: 'text-delta', id, delta }));
  const inputs = made.flatMap(({ toolCallId, input }) =>
    pieces(input, size).map((delta, place) => [place, { type: 'tool-input-delta', id: toolCallId, delta }]),
  );
  return sse(
    [
      { type: 'stream-start', warnings: [] },
      { type: 'response-metadata', id: `resp_run${run}`, timestamp: new Date(run).toISOString(), modelId: 'gpt-5' },
      ...(text ? [{ type: 'text-start', id }, ...said, { type: 'text-end', id }] : []),
      ...made.map(({ toolCallId, toolName }) => ({ type: 'tool-input-start', id: toolCallId, toolName })),
      ...inputs.sort(([a], [b]) => a - b).map(([, event]) => event),
      ...made.flatMap((call) => [{ type: 'tool-input-end', id: call.toolCallId }, call]),
      { type: 'finish', ...ending },
    ].map(data),
  );
}

const interactionEvent = (event_type, rest) => `event: ${event_type}\n${data({ ...rest, event_type })}`;

function interactions({ text = '', calls = [], run = 1, size = 4, stream }) {
  const steps = [
    { type: 'thought', signature: btoa(`signed ${run}`) },
    ...(text ? [{ type: 'model_output', content: [{ type: 'text', text }] }] : []),
    ...calls.map(([name, args], index) => ({ type: 'function_call', id: `run${run}n${index}`, name, arguments: args })),
  ];
  const head = { id: `v1_run${run}`, object: 'interaction', model: 'gemini' };
  const interaction = {
    ...head,
    status: calls.length ? 'requires_action' : 'completed',
    updated: new Date(run * 1000).toISOString(),
    usage: { total_input_tokens: 11, total_output_tokens: 5, total_thought_tokens: 2 },
  };
  if (!stream) return whole({ ...interaction, steps });
  const events = ({ signature, content, arguments: args, ...step }, index) => [
    interactionEvent('step.start', { index, step: { ...step, arguments: args && {} } }),
    ...[
      ...(signature ? [{ type: 'thought_signature', signature }] : []),
      ...pieces(content?.[0].text ?? '', size).map((part) => ({ type: 'text', text: part })),
      ...pieces(JSON.stringify(args) ?? '', size).map((part) => ({ type: 'arguments_delta', arguments: part })),
    ].map((delta) => interactionEvent('step.delta', { index, delta })),
    interactionEvent('step.stop', { index }),
  ];
  return sse([
    interactionEvent('interaction.created', { interaction: { ...head, status: 'in_progress' } }),
    ...steps.flatMap(events),
    interactionEvent('interaction.completed', { interaction }),
  ]);
}

export const REPLIES = { chat, responses, anthropic, gemini };
export { gateway, interactions };

const messages = { model: 'm', messages: [{ role: 'user', content: 'Hi' }], stream: true };
const contents = { contents: [{ role: 'user', parts: [{ text: 'Hi' }] }] };
const stream = (name, path, body, make, error) => ({
  name,
  path,
  body,
  error,
  reply: (answer) => make({ ...answer, stream: true }),
});
const failure = { error: { message: 'Overloaded' } };
const GEMINI = '/gemini/v1beta/models/m:streamGenerateContent';
const throttled = awsEvent('throttlingException', failure.error, 'exception');

/** A request for every kind of stream, with its reply and the frame by which it reports an error. */
export const STREAMS = [
  stream('OpenAI chat', '/openai/v1/chat/completions', messages, chat, data(failure)),
  stream('Responses', '/openai/v1/responses', { input: 'Hi', stream: true }, responses, named('response.failed')),
  stream('Anthropic', '/anthropic/v1/messages', messages, anthropic, named('error', failure)),
  stream('Gemini events', `${GEMINI}?alt=sse`, contents, gemini, data(failure)),
  stream('Gemini array', GEMINI, contents, geminiArray, `,${JSON.stringify(failure)}`),
  stream(
    'Interactions',
    '/gemini/v1beta/interactions',
    { model: 'm', input: 'Hi', stream: true },
    interactions,
    interactionEvent('error', failure),
  ),
  stream(
    'Vercel AI Gateway',
    '/vercel/v4/ai/language-model',
    { prompt: messages.messages },
    gateway,
    data({ type: 'error', ...failure }),
  ),
  stream('Converse', '/bedrock/model/arn%3Aa%2Fb/converse-stream', messages, converse, throttled),
  stream('InvokeModel', '/bedrock/model/anthropic.m/invoke-with-response-stream', messages, bedrockInvoke, throttled),
  stream('Ollama', '/ollama/api/chat', messages, ollama, '{"error":"Overloaded"}\n'),
  stream('Cohere', '/cohere/v2/chat', messages, cohere, named('message-end', { delta: { finish_reason: 'ERROR' } })),
];
