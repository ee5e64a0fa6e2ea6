import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import { createGateway, generateText, jsonSchema, stepCountIs, streamText } from 'ai';
import OpenAI from 'openai';
import { describe, expect, test } from 'vitest';
import { gateway, interactions, REPLIES, send } from '../support/providers.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { everythingIn, madeUp } from '../support/secrets.mjs';

const QUESTION = 'Weather in Zürich and 東京?';
const CALLS = [
  ['weather', { city: 'Zürich' }],
  ['weather', { city: '東京' }],
];
const ANSWER = 'Sunny in both ☀️, "warm" too.';
const parameters = { type: 'object', properties: { city: { type: 'string' } } };
const weather = ({ city }) => `sunny in ${city}`;

async function chatAgent(proxy, apiKey, stream, question) {
  const { completions } = new OpenAI({ baseURL: proxy.baseUrl('openai'), apiKey }).chat;
  const messages = [{ role: 'user', content: question }];
  for (;;) {
    const body = {
      model: 'gpt-4o',
      messages,
      tools: [{ type: 'function', function: { name: 'weather', parameters } }],
    };
    const { choices } = await (stream ? completions.stream(body).finalChatCompletion() : completions.create(body));
    const [{ message }] = choices;
    if (!message.tool_calls) return message.content;
    messages.push(message);
    for (const { id, function: call } of message.tool_calls) {
      messages.push({ role: 'tool', tool_call_id: id, content: weather(JSON.parse(call.arguments)) });
    }
  }
}

const responsesAgent = (isChained) => async (proxy, apiKey, stream, question) => {
  const { responses } = new OpenAI({ baseURL: proxy.baseUrl('openai'), apiKey });
  const tools = [{ type: 'function', name: 'weather', parameters }];
  for (let body = { model: 'gpt-4o', tools, input: [{ role: 'user', content: question }] }; ; ) {
    const { id, output } = await (stream ? responses.stream(body).finalResponse() : responses.create(body));
    const results = output
      .filter(({ type }) => type === 'function_call')
      .map((call) => ({
        type: 'function_call_output',
        call_id: call.call_id,
        output: weather(JSON.parse(call.arguments)),
      }));
    if (!results.length) return output.at(-1).content[0].text;
    body = isChained
      ? { ...body, previous_response_id: id, input: results }
      : { ...body, input: [...body.input, ...output, ...results] };
  }
};

async function anthropicAgent(proxy, apiKey, stream, question) {
  const client = new Anthropic({ baseURL: proxy.baseUrl('anthropic'), apiKey });
  const messages = [{ role: 'user', content: question }];
  for (;;) {
    const body = { model: 'claude', max_tokens: 99, messages, tools: [{ name: 'weather', input_schema: parameters }] };
    const { content } = await (stream ? client.messages.stream(body).finalMessage() : client.messages.create(body));
    const results = content
      .filter(({ type }) => type === 'tool_use')
      .map(({ id, input }) => ({ type: 'tool_result', tool_use_id: id, content: weather(input) }));
    if (!results.length) return content.at(-1).text;
    messages.push({ role: 'assistant', content }, { role: 'user', content: results });
  }
}

async function geminiAgent(proxy, apiKey, stream, question) {
  const client = new GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl: proxy.baseUrl('gemini') } });
  const tools = [{ functionDeclarations: [{ name: 'weather', parametersJsonSchema: parameters }] }];
  const session = client.chats.create({ model: 'gemini', config: { tools } });
  for (let message = question; ; ) {
    const parts = [];
    const chunks = stream ? await session.sendMessageStream({ message }) : [await session.sendMessage({ message })];
    for await (const { candidates } of chunks) parts.push(...candidates[0].content.parts);
    if (!parts[0].functionCall) return parts.map(({ text }) => text).join('');
    message = parts.map(({ functionCall: { name, args } }) => ({
      functionResponse: { name, response: { output: weather(args) } },
    }));
  }
}

async function gatewayAgent(proxy, apiKey, stream, prompt) {
  const call = {
    model: createGateway({ baseURL: `${proxy.baseUrl('vercel')}/v3/ai`, apiKey })('openai/gpt-5'),
    tools: { weather: { inputSchema: jsonSchema(parameters), execute: weather } },
    stopWhen: stepCountIs(3),
    prompt,
  };
  if (!stream) return (await generateText(call)).text;
  const result = streamText({ ...call, onError() {} });
  for await (const { error } of result.fullStream) if (error) throw error;
  return result.text;
}

const interactionsAgent = (isChained) => async (proxy, apiKey, stream, text) => {
  const client = new GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl: proxy.baseUrl('gemini') } });
  const tools = [{ type: 'function', name: 'weather', parameters }];
  const input = [{ type: 'user_input', content: [{ type: 'text', text }] }];
  for (let body = { model: 'gemini', tools, stream, input }; ; ) {
    const reply = await client.interactions.create(body);
    const { id, steps } = stream ? await joinedInteraction(reply) : reply;
    const results = steps
      .filter(({ type }) => type === 'function_call')
      .map((call) => ({ type: 'function_result', call_id: call.id, result: weather(call.arguments) }));
    if (!results.length) return steps.at(-1).content[0].text;
    body = isChained
      ? { ...body, previous_interaction_id: id, input: results }
      : { ...body, input: [...body.input, ...steps, ...results] };
  }
};

async function joinedInteraction(events) {
  const steps = [];
  let text = '';
  for await (const { event_type, index, step, delta, interaction } of events) {
    if (step) [steps[index], text] = [step, ''];
    if (delta) text += delta.text ?? delta.arguments ?? delta.signature;
    if (event_type === 'interaction.completed') return { ...interaction, steps };
    if (event_type !== 'step.stop') continue;
    if (steps[index].type === 'thought') steps[index].signature = text;
    else if (steps[index].type === 'function_call') steps[index].arguments = JSON.parse(text);
    else steps[index].content = [{ type: 'text', text }];
  }
}

/** Asks for the tools and then answers, with new ids and another chunking each time. */
async function provider(reply, stream) {
  const box = await sandbox(({ body, json }, response) => {
    const run = box.upstream.seen.length;
    const answer = body.includes('sunny in') ? { text: box.answer } : { calls: CALLS };
    send(
      response,
      reply({ ...answer, stream, run, size: 2 + Math.ceil(run / 2), previous: json.previous_response_id }),
    );
  });
  return Object.assign(box, { answer: ANSWER });
}

const AGENTS = [
  ['OpenAI chat', chatAgent, REPLIES.chat],
  ['OpenAI Responses', responsesAgent(false), REPLIES.responses],
  ['OpenAI Responses by previous_response_id', responsesAgent(true), REPLIES.responses],
  ['Anthropic', anthropicAgent, REPLIES.anthropic],
  ['Gemini', geminiAgent, REPLIES.gemini],
  ['Gemini Interactions', interactionsAgent(false), interactions],
  ['Gemini Interactions by previous_interaction_id', interactionsAgent(true), interactions],
  ['Vercel AI Gateway', gatewayAgent, gateway],
];

describe.each(AGENTS)('%s', (_, agent, reply) => {
  describe.each([false, true])('streaming: %s', (stream) => {
    const key = madeUp('provider key');
    const pass = async (box, mode, apiKey = key, question = QUESTION) => {
      const proxy = await box.open(mode);
      const said = await agent(proxy, apiKey, stream, question);
      return { said, ...(await proxy.stop()) };
    };

    test('a tool loop is recorded, and replays with another key', async () => {
      const box = await provider(reply, stream);
      expect(await pass(box, 'auto')).toMatchObject({ said: ANSWER, counts: { recorded: 2 }, liveTokens: 36 });
      expect(JSON.stringify(box.upstream.seen[0].headers)).toContain(key);
      expect(everythingIn(box.cwd)).not.toContain(key);
      const replayed = await pass(box, 'replay', 'none');
      expect(replayed).toMatchObject({ said: ANSWER, ok: true, counts: { replayed: 2 }, saved: { tokens: 36 } });
      expect(box.upstream.seen).toHaveLength(2);
    });

    test('recording it again touches no file until an answer changes', async () => {
      const box = await provider(reply, stream);
      await pass(box, 'record');
      const before = box.files();
      expect((await pass(box, 'record')).unchanged).toBe(2);
      expect(box.files()).toEqual(before);

      box.answer = 'Rain.';
      await pass(box, 'record');
      expect(Object.values(box.files()).flatMap((text) => JSON.parse(text).exchanges)).toHaveLength(2);
      expect(await pass(box, 'replay')).toMatchObject({ said: 'Rain.', ok: true });
    });

    test('a miss is an error that the SDK reports and does not retry', async () => {
      const box = await provider(reply, stream);
      const proxy = await box.open('replay');
      await expect(agent(proxy, key, stream, QUESTION)).rejects.toThrow(/cassette \\?"default/);
      expect(proxy.report().counts.missed).toBe(1);
    });
  });
});
