// Each model SDK behind one function, which gives what a user reads from its reply.
import Anthropic from '@anthropic-ai/sdk';
import * as aws from '@aws-sdk/client-bedrock-runtime';
import { GoogleGenAI } from '@google/genai';
import { NodeHttpHandler } from '@smithy/node-http-handler';
import { createGateway, generateText, jsonSchema, streamText } from 'ai';
import { CohereClientV2 } from 'cohere-ai';
import { Ollama } from 'ollama';
import OpenAI from 'openai';
import { sandbox } from '../support/sandbox.mjs';

process.env.AWS_EC2_METADATA_DISABLED = 'true';
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
process.env.METADATA_SERVER_DETECTION = 'none';

export const scripted = async (...rules) => (await sandbox()).open(undefined, { script: { rules } });

const apiKey = 'dummy';
const schema = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };
const functions = [{ type: 'function', function: { name: 'weather', parameters: schema } }];
const question = { role: 'user', content: 'Weather?' };

export const connect = {
  openai: (proxy, { retries = 0 } = {}) =>
    new OpenAI({ baseURL: proxy.baseUrl('openai'), apiKey, logLevel: 'off', maxRetries: retries }),
  anthropic: (proxy, { retries = 0 } = {}) =>
    new Anthropic({ baseURL: proxy.baseUrl('anthropic'), apiKey, logLevel: 'off', maxRetries: retries }),
  gemini: (proxy) => new GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl: proxy.baseUrl('gemini') } }),
  vercel: (proxy) => createGateway({ baseURL: `${proxy.baseUrl('vercel')}/v3/ai`, apiKey }),
  bedrock: (proxy, { retries = 0 } = {}) =>
    new aws.BedrockRuntime({
      endpoint: proxy.baseUrl('bedrock'),
      region: 'us-east-1',
      defaultsMode: 'standard',
      credentials: { accessKeyId: 'dummy', secretAccessKey: 'dummy' },
      requestHandler: new NodeHttpHandler(),
      maxAttempts: retries + 1,
    }),
  ollama: (proxy, { signal } = {}) =>
    new Ollama({ host: proxy.baseUrl('ollama'), fetch: (url, init) => fetch(url, { ...init, signal }) }),
  cohere: (proxy, { retries = 0 } = {}) =>
    new CohereClientV2({ token: apiKey, environment: proxy.baseUrl('cohere'), maxRetries: retries }),
};

export async function all(stream) {
  const items = [];
  for await (const item of await stream) items.push(item);
  return items;
}

const joined = (items, read) => items.map((item) => read(item) ?? '').join('');

/** Arguments that do not parse stay text. */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
const callsOf = (calls = []) => calls.map(({ id, function: call }) => [call.name, parsed(call.arguments), id]);

async function chat(proxy, { stream, forced, signal, ...options }) {
  const { completions } = connect.openai(proxy, options).chat;
  const tool_choice = forced && { type: 'function', function: { name: 'weather' } };
  const body = { model: 'gpt-4o', messages: [question], tools: functions, tool_choice };
  let reasoning = '';
  const { choices, usage } = await (stream
    ? completions
        .stream({ ...body, stream_options: { include_usage: true } }, { signal })
        .on('chunk', (chunk) => {
          reasoning += chunk.choices[0]?.delta.reasoning_content ?? '';
        })
        .finalChatCompletion()
    : completions.create(body, { signal }));
  const [{ message, finish_reason }] = choices;
  return {
    text: message.content ?? '',
    reasoning: reasoning || (message.reasoning_content ?? ''),
    refusal: message.refusal,
    calls: callsOf(message.tool_calls),
    finish: finish_reason,
    usage: [usage.prompt_tokens, usage.completion_tokens],
  };
}

async function responses(proxy, { stream, forced, signal, ...options }) {
  const client = connect.openai(proxy, options).responses;
  const tool = { type: 'function', name: 'weather' };
  const body = {
    model: 'gpt-5',
    input: [question],
    tools: [{ ...tool, parameters: schema }],
    tool_choice: forced && tool,
  };
  const reply = await (stream ? client.stream(body, { signal }).finalResponse() : client.create(body, { signal }));
  const parts = reply.output.flatMap((item) => item.content ?? []);
  return {
    text: joined(parts, (part) => part.text),
    reasoning: joined(reply.output, (item) => item.summary?.[0]?.text),
    refusal: joined(parts, (part) => part.refusal),
    calls: reply.output.filter((item) => item.call_id).map((call) => [call.name, parsed(call.arguments), call.call_id]),
    finish: reply.incomplete_details?.reason ?? reply.status,
    usage: [reply.usage?.input_tokens, reply.usage?.output_tokens],
  };
}

const claudeBody = (forced) => ({
  max_tokens: 99,
  messages: [question],
  tools: [{ name: 'weather', input_schema: schema }],
  tool_choice: forced && { type: 'tool', name: 'weather' },
});

const claudeSaid = ({ content, stop_reason, usage }) => ({
  text: joined(content, (block) => block.text),
  reasoning: joined(content, (block) => block.signature && block.thinking),
  calls: content.filter((block) => block.type === 'tool_use').map(({ name, input, id }) => [name, input, id]),
  finish: stop_reason,
  usage: [usage.input_tokens, usage.output_tokens],
});

async function anthropic(proxy, { stream, forced, signal, ...options }) {
  const { messages } = connect.anthropic(proxy, options);
  const body = { model: 'claude', ...claudeBody(forced) };
  return claudeSaid(
    await (stream ? messages.stream(body, { signal }).finalMessage() : messages.create(body, { signal })),
  );
}

async function invoke(proxy, { stream, forced, signal: abortSignal, ...options }) {
  const client = connect.bedrock(proxy, options);
  const input = {
    modelId: 'us.anthropic.claude-sonnet-4-v1:0',
    contentType: 'application/json',
    body: JSON.stringify({ anthropic_version: 'bedrock-2023-05-31', ...claudeBody(forced) }),
  };
  if (!stream)
    return claudeSaid(JSON.parse((await client.invokeModel(input, { abortSignal })).body.transformToString()));
  const chunks = await all((await client.invokeModelWithResponseStream(input, { abortSignal })).body);
  const events = chunks.map(({ chunk }) => JSON.parse(Buffer.from(chunk.bytes)));
  const said = (index, field) => joined(events, (event) => (event.index === index ? event.delta?.[field] : ''));
  const content = events
    .filter((event) => event.content_block)
    .map(({ index, content_block }) => ({
      ...content_block,
      ...Object.fromEntries(['text', 'thinking', 'signature'].map((field) => [field, said(index, field)])),
      input: parsed(said(index, 'partial_json') || '{}'),
    }));
  const { delta, usage = {} } = events.find((event) => event.type === 'message_delta') ?? {};
  return claudeSaid({ content, usage, ...delta });
}

async function gemini(proxy, { stream, forced, signal }) {
  const { models } = connect.gemini(proxy);
  const config = {
    abortSignal: signal,
    tools: [{ functionDeclarations: [{ name: 'weather', parametersJsonSchema: schema }] }],
    toolConfig: forced && { functionCallingConfig: { mode: 'ANY' } },
  };
  const body = { model: 'gemini-2.5-flash', contents: question.content, config };
  const chunks = stream ? await all(models.generateContentStream(body)) : [await models.generateContent(body)];
  const parts = chunks.flatMap((chunk) => chunk.candidates[0].content.parts ?? []);
  const { candidates, usageMetadata: usage } = chunks.at(-1);
  return {
    text: joined(parts, (part) => (part.thought ? '' : part.text)),
    reasoning: joined(parts, (part) => part.thought && part.text),
    calls: parts.flatMap((part) => part.functionCall ?? []).map(({ name, args, id }) => [name, args, id]),
    finish: candidates[0].finishReason,
    usage: [usage.promptTokenCount, usage.candidatesTokenCount + (usage.thoughtsTokenCount ?? 0)],
  };
}

async function converse(proxy, { stream, forced, signal: abortSignal, ...options }) {
  const client = connect.bedrock(proxy, options);
  const input = {
    modelId: 'us.amazon.nova-pro-v1:0',
    messages: [{ role: 'user', content: [{ text: question.content }] }],
    toolConfig: {
      tools: [{ toolSpec: { name: 'weather', inputSchema: { json: schema } } }],
      toolChoice: forced && { any: {} },
    },
  };
  if (!stream) {
    const { output, stopReason, usage } = await client.converse(input, { abortSignal });
    const { content } = output.message;
    return {
      text: joined(content, (block) => block.text),
      reasoning: joined(content, (block) => block.reasoningContent?.reasoningText.text),
      calls: content.flatMap((block) => block.toolUse ?? []).map((call) => [call.name, call.input, call.toolUseId]),
      finish: stopReason,
      usage: [usage.inputTokens, usage.outputTokens],
    };
  }
  const events = await all((await client.converseStream(input, { abortSignal })).stream);
  const deltas = events.flatMap((event) => event.contentBlockDelta ?? []);
  const inputAt = (index) =>
    joined(deltas, (each) => (each.contentBlockIndex === index ? each.delta.toolUse.input : ''));
  const { usage } = events.at(-1).metadata ?? {};
  return {
    text: joined(deltas, ({ delta }) => delta.text),
    reasoning: joined(deltas, ({ delta }) => delta.reasoningContent?.text),
    calls: events
      .flatMap((event) => event.contentBlockStart ?? [])
      .map(({ start: { toolUse }, contentBlockIndex }) => [
        toolUse.name,
        parsed(inputAt(contentBlockIndex)),
        toolUse.toolUseId,
      ]),
    finish: events.at(-2).messageStop?.stopReason,
    usage: [usage?.inputTokens, usage?.outputTokens],
  };
}

async function ollama(proxy, { stream, ...options }) {
  const reply = connect
    .ollama(proxy, options)
    .chat({ model: 'llama3', messages: [question], tools: functions, stream });
  const lines = stream ? await all(reply) : [await reply];
  const last = lines.at(-1);
  return {
    text: joined(lines, ({ message }) => message.content),
    reasoning: joined(lines, ({ message }) => message.thinking),
    calls: lines
      .flatMap(({ message }) => message.tool_calls ?? [])
      .map(({ id, function: call }) => [call.name, call.arguments, id]),
    finish: last.done_reason,
    usage: [last.prompt_eval_count, last.eval_count],
  };
}

async function cohere(proxy, { stream, forced, signal: abortSignal, ...options }) {
  const client = connect.cohere(proxy, options);
  const body = { model: 'command-a', messages: [question], tools: functions, toolChoice: forced && 'REQUIRED' };
  const said = (content, calls, { finishReason, usage }) => ({
    text: joined(content, (block) => block.text),
    reasoning: joined(content, (block) => block.thinking),
    calls: callsOf(calls),
    finish: finishReason,
    usage: [usage?.tokens.inputTokens, usage?.tokens.outputTokens],
  });
  if (!stream) {
    const { message, ...ending } = await client.chat(body, { abortSignal });
    return said(message.content ?? [], message.toolCalls, ending);
  }
  const events = await all(client.chatStream(body, { abortSignal }));
  const calls = [];
  for (const { type, index, delta } of events) {
    if (type === 'tool-call-start') calls[index] = delta.message.toolCalls;
    if (type === 'tool-call-delta') calls[index].function.arguments += delta.message.toolCalls.function.arguments;
  }
  const content = events.flatMap((event) => event.delta?.message?.content ?? []);
  return said(content, calls, events.at(-1).delta ?? {});
}

async function gateway(proxy, { stream, forced, signal, retries = 0 }) {
  const call = {
    model: connect.vercel(proxy)('openai/gpt-5'),
    messages: [question],
    tools: { weather: { inputSchema: jsonSchema(schema) } },
    toolChoice: forced && 'required',
    maxRetries: retries,
    abortSignal: signal,
  };
  const said = ({ text, reasoningText = '', toolCalls, finishReason, usage }) => ({
    text,
    reasoning: reasoningText,
    calls: toolCalls.map(({ toolName, input, toolCallId }) => [toolName, input, toolCallId]),
    finish: finishReason,
    usage: [usage.inputTokens, usage.outputTokens],
  });
  if (!stream) return said(await generateText(call));
  const result = streamText({ ...call, onError() {} });
  const failed = (await all(result.fullStream)).find(({ type }) => type === 'error' || type === 'abort');
  if (failed) throw failed.error ?? new Error('aborted');
  return said((await result.steps)[0]);
}

async function interactions(proxy, { stream, forced, signal, retries = 0 }) {
  const body = {
    model: 'gemini-3-flash',
    input: question.content,
    tools: [{ type: 'function', name: 'weather', parameters: schema }],
    generation_config: forced && { tool_choice: 'any' },
    stream,
  };
  const reply = await connect.gemini(proxy).interactions.create(body, { maxRetries: retries, signal });
  const said = (steps = [], { status, usage }) => ({
    text: joined(steps, (step) => step.content?.[0].text),
    reasoning: joined(steps, (step) => step.signature && step.summary[0].text),
    calls: steps.filter(({ type }) => type === 'function_call').map((call) => [call.name, call.arguments, call.id]),
    finish: status,
    usage: [usage?.total_input_tokens, usage?.total_output_tokens + usage?.total_thought_tokens],
  });
  if (!stream) return said(reply.steps, reply);
  const events = await all(reply);
  const steps = events
    .filter(({ step }) => step)
    .map(({ index, step }) => {
      const read = (field) =>
        joined(events, (event) => (event.index === index && event.delta ? field(event.delta) : ''));
      return {
        ...step,
        content: [{ text: read((delta) => delta.text) }],
        summary: [{ text: read((delta) => delta.content?.text) }],
        signature: read((delta) => delta.signature),
        arguments: parsed(read((delta) => delta.arguments)),
      };
    });
  const { interaction, error } = events.at(-1);
  return said(steps, interaction ?? { status: error?.code });
}

const SDKS = { chat, responses, anthropic, gemini, interactions, converse, invoke, ollama, cohere, gateway };

/** Each SDK whole and streamed. `ask(proxy, { forced, retries, signal })` offers one tool, `weather`. */
export const WAYS = Object.entries(SDKS).flatMap(([sdk, ask]) =>
  [false, true].map((stream) => ({ sdk, stream, ask: (proxy, options) => ask(proxy, { ...options, stream }) })),
);
