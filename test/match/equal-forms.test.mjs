import { expect, test } from 'vitest';
import { plainArguments } from '../../src/dialects/plain-arguments.ts';
import { chat, user } from '../support/chat.mjs';
import { calling, expectAll, result, WINDOWS } from './machines.mjs';

const at = (path, body) => ({ path, body: { model: 'm', ...body } });
const loop = (text, rest) => [
  user('Go'),
  { ...calling({ id: 'c1', type: 'function', function: { name: 'run', arguments: text } }), ...rest },
  result('c1', 'ok'),
];
const responses = (...items) => at('/openai/v1/responses', { input: [user('Go'), ...items] });
const WITH_ARGUMENTS = {
  chat: (text) => ({ body: chat(loop(text)) }),
  functions: (text) => ({ body: chat([{ role: 'assistant', function_call: { name: 'run', arguments: text } }]) }),
  responses: (text) => responses({ type: 'function_call', call_id: 'c1', name: 'run', arguments: text }),
  cohere: (text) => at('/cohere/v2/chat', { messages: loop(text) }),
  bedrock: (text) => at('/bedrock/model/m/invoke', { messages: loop(text) }),
};
/** A case for each of `makers`, given one value when it is recorded and another when it is replayed. */
const inEach = (makers, recorded, replayed) =>
  Object.fromEntries(Object.entries(makers).map(([name, make]) => [name, (m) => make(m.either(recorded, replayed))]));
const args = (recorded, replayed) => inEach(WITH_ARGUMENTS, recorded, replayed).chat;

test("a tool call's arguments are compared by value", async () => {
  const spelled = (m, value) => WITH_ARGUMENTS.chat(JSON.stringify(value, null, m.either(1, 0)));
  const cases = {
    ...inEach(WITH_ARGUMENTS, '{"b": [1.0, {"y": 1, "x": 2}], "a": "\\u00e9\\/"}', '{"a":"é/","b":[1,{"x":2,"y":1}]}'),
    none: args('', '{}'),
    'a long number': args('{"n": 12345678901234567891}', '{"n":12345678901234567891}'),
    'values of the machine': (m) => ({
      ...spelled(m, { path: m.under(m.root, 'a.ts'), id: m.ids[0], at: m.now, ms: +m.now }),
      says: `Read ${m.under(m.root, 'a.ts')} for ${m.ids[0]}`,
    }),
    'ids as keys': (m) =>
      spelled(m, Object.fromEntries(m.either(m.ids.toSorted(), m.ids.toSorted().reverse()).map((id, n) => [id, n]))),
  };
  await expectAll('replayed', cases, { from: WINDOWS });
  await expectAll('missed', {
    'a long number': args('{"n":12345678901234567891}', '{"n":12345678901234567892}'),
    'a space in a string': args('{"a":"x y"}', '{"a":"x  y"}'),
    'the order of a list': args('{"required":["a","b"]}', '{"required":["b","a"]}'),
    'text that is not JSON': args('{"a": 1', '{"a":1'),
    null: args('', 'null'),
    'JSON inside a string': args('{"arguments":"{ }"}', '{"arguments":"{}"}'),
    "a custom tool's input": (m) => responses({ type: 'custom_tool_call', name: 'run', input: m.either('{ }', '{}') }),
    "a tool's result": (m) => ({ body: chat([result('c1', m.either('{ }', '{}'))]) }),
  });
});

test('arguments that are nested too deeply stay text', () => {
  const text = `${'[ '.repeat(50_000)}${']'.repeat(50_000)}`;
  expect(plainArguments(text)).toBe(text);
});

test('content that is null equals its absence', async () => {
  const makers = {
    chat: (rest) => ({ body: chat(loop('{}', rest)) }),
    ollama: (rest) => at('/ollama/api/chat', { messages: loop({}, rest) }),
    responses: (rest) => responses({ type: 'reasoning', id: 'rs_1', summary: [], ...rest }),
  };
  await expectAll('replayed', inEach(makers, { content: null }, {}));
  await expectAll('missed', {
    ...inEach(makers, { content: null }, { content: 'null' }),
    'an argument': args('{"content":null}', '{}'),
  });
});

const messages = [user('Go')];
const tool = (parameters) => ({ type: 'function', function: { name: 'run', parameters } });
const gemini = (rest) =>
  at('/gemini/v1beta/models/m:generateContent', { contents: [{ parts: [{ text: 'Go' }] }], ...rest });
const WITH_SCHEMA = {
  chat: (schema) => ({ body: chat('Go', { tools: [tool(schema)] }) }),
  'chat output': (schema) => ({ body: chat('Go', { response_format: { json_schema: { name: 'x', schema } } }) }),
  responses: (parameters) => at('/openai/v1/responses', { input: 'Go', tools: [{ name: 'run', parameters }] }),
  'responses output': (schema) => at('/openai/v1/responses', { input: 'Go', text: { format: { schema } } }),
  anthropic: (input_schema) => at('/anthropic/v1/messages', { messages, tools: [{ name: 'run', input_schema }] }),
  'anthropic output': (schema) => at('/anthropic/v1/messages', { messages, output_config: { format: { schema } } }),
  gemini: (schema) => gemini({ tools: [{ functionDeclarations: [{ name: 'run', parameters_json_schema: schema }] }] }),
  'gemini output': (responseSchema) => gemini({ generationConfig: { responseSchema } }),
  bedrock: (json) =>
    at('/bedrock/model/m/converse', { messages, toolConfig: { tools: [{ toolSpec: { inputSchema: { json } } }] } }),
  'cohere output': (json_schema) => at('/cohere/v2/chat', { messages, response_format: { json_schema } }),
  'ollama output': (format) => at('/ollama/api/chat', { messages, format }),
};

test("the order of a schema's required does not count", async () => {
  const nested = (required) => ({
    required,
    properties: { required: { anyOf: [{ items: { required } }] } },
    $defs: { x: { required } },
  });
  await expectAll('replayed', inEach(WITH_SCHEMA, nested(['a', 'b']), nested(['b', 'a'])));
  const swapped = (make) => (m) => make(m.either(['a', 'b'], ['b', 'a']));
  const inSchema = (make) => swapped((names) => WITH_SCHEMA.chat(make(names)));
  await expectAll('missed', {
    'another name': inEach(WITH_SCHEMA, { required: ['a', 'b'] }, { required: ['c', 'a'] }).chat,
    properties: inSchema((required) => ({
      required,
      properties: Object.fromEntries(required.map((key) => [key, {}])),
    })),
    'a property of that name': inSchema((names) => ({ properties: { required: { enum: names } } })),
    'a default': inSchema((required) => ({ default: { required } })),
    'an example of input': swapped((required) =>
      at('/anthropic/v1/messages', { messages, tools: [{ name: 'run', input_examples: [{ required }] }] }),
    ),
    'another API': swapped((required) => ({ path: '/other/forms', body: { tools: [tool({ required })] } })),
  });
});
