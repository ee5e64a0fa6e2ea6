import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import OpenAI from 'openai';
import { describe, expect, test } from 'vitest';
import { REPLIES, send } from '../support/providers.mjs';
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
