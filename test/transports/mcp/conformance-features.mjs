// The tools, resources and prompts that the conformance suite asks for by name.
import { setTimeout as sleep } from 'node:timers/promises';
import { completable } from '@modelcontextprotocol/sdk/server/completable.js';
import { McpServer, ResourceTemplate } from '@modelcontextprotocol/sdk/server/mcp.js';
import * as types from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==';
const WAV = 'UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA=';

const text = (words) => ({ type: 'text', text: words });
const image = { type: 'image', mimeType: 'image/png', data: PNG };
const note = (uri) => ({ uri, mimeType: 'text/plain', text: `A note kept at ${uri}` });
const embedded = (uri) => ({ type: 'resource', resource: note(uri) });
const result = (...content) => ({ content });
const titled = (...values) => values.map((value) => ({ const: value, title: value.toUpperCase() }));

const FORMS = {
  test_elicitation: { username: { type: 'string' }, email: { type: 'string' } },
  test_elicitation_sep1034_defaults: {
    name: { type: 'string', default: 'John Doe' },
    age: { type: 'integer', default: 30 },
    score: { type: 'number', default: 95.5 },
    status: { type: 'string', enum: ['active', 'inactive', 'pending'], default: 'active' },
    verified: { type: 'boolean', default: true },
  },
  test_elicitation_sep1330_enums: {
    untitledSingle: { type: 'string', enum: ['option1', 'option2'] },
    titledSingle: { type: 'string', oneOf: titled('value1', 'value2') },
    legacyEnum: { type: 'string', enum: ['opt1', 'opt2'], enumNames: ['One', 'Two'] },
    untitledMulti: { type: 'array', items: { type: 'string', enum: ['option1', 'option2'] } },
    titledMulti: { type: 'array', items: { anyOf: titled('value1', 'value2') } },
  },
};

const ask =
  (properties) =>
  async ({ message = 'Fill this in.' }, { sendRequest }) => {
    const params = { message, requestedSchema: { type: 'object', properties } };
    return result(
      text(JSON.stringify(await sendRequest({ method: 'elicitation/create', params }, types.ElicitResultSchema))),
    );
  };

async function notifyInSteps({ sendNotification }, method, steps) {
  for (const params of steps) {
    await sendNotification({ method, params });
    await sleep(20);
  }
  return result(text('Done.'));
}

const TOOLS = {
  test_simple_text: () => result(text('Plain words.')),
  test_image_content: () => result(image),
  test_audio_content: () => result({ type: 'audio', mimeType: 'audio/wav', data: WAV }),
  test_embedded_resource: () => result(embedded('test://embedded')),
  test_multiple_content_types: () => result(text('Three kinds.'), image, embedded('test://mixed')),
  test_error_handling: () => ({ ...result(text('This tool always fails.')), isError: true }),
  json_schema_2020_12_tool: (input) => result(text(JSON.stringify(input))),
  test_tool_with_logging(_, extra) {
    const steps = ['begun', 'halfway', 'over'].map((data) => ({ level: 'info', data }));
    return notifyInSteps(extra, 'notifications/message', steps);
  },
  test_tool_with_progress(_, extra) {
    const progressToken = extra._meta?.progressToken;
    const steps = [0, 50, 100].map((progress) => ({ progressToken, progress, total: 100 }));
    return notifyInSteps(extra, 'notifications/progress', progressToken === undefined ? [] : steps);
  },
  async test_sampling({ prompt }, { sendRequest }) {
    const params = { messages: [{ role: 'user', content: text(prompt) }], maxTokens: 100 };
    return result(
      (await sendRequest({ method: 'sampling/createMessage', params }, types.CreateMessageResultSchema)).content,
    );
  },
  async test_reconnection(_, { closeSSEStream }) {
    closeSSEStream?.();
    await sleep(100);
    return result(text('Sent after the stream was closed.'));
  },
  ...Object.fromEntries(Object.entries(FORMS).map(([name, properties]) => [name, ask(properties)])),
};

const INPUT_SCHEMAS = {
  json_schema_2020_12_tool: {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    $defs: { address: { type: 'object', properties: { city: { type: 'string' } } } },
    properties: { address: { $ref: '#/$defs/address' } },
    additionalProperties: false,
  },
  test_sampling: { properties: { prompt: { type: 'string' } } },
  test_elicitation: { properties: { message: { type: 'string' } } },
};

const PROMPTS = {
  test_simple_prompt: [undefined, () => [text('Say hello.')]],
  test_prompt_with_image: [undefined, () => [image, text('What is this?')]],
  test_prompt_with_embedded_resource: [{ resourceUri: z.string() }, ({ resourceUri }) => [embedded(resourceUri)]],
  test_prompt_with_arguments: [
    { arg1: completable(z.string(), (start) => [`${start}ed`, `${start}ing`]), arg2: z.string() },
    ({ arg1, arg2 }) => [text(`Compare ${arg1} with ${arg2}.`)],
  ],
};

export function conformanceServer() {
  const capabilities = { tools: {}, logging: {}, resources: { subscribe: true } };
  const mcp = new McpServer({ name: 'conformance-fixture', version: '1.0.0' }, { capabilities });
  const handle = mcp.server.setRequestHandler.bind(mcp.server);

  handle(types.ListToolsRequestSchema, () => ({
    tools: Object.keys(TOOLS).map((name) => ({
      name,
      description: name.replaceAll('_', ' '),
      inputSchema: { type: 'object', ...INPUT_SCHEMAS[name] },
    })),
  }));
  handle(types.CallToolRequestSchema, ({ params }, extra) => TOOLS[params.name](params.arguments ?? {}, extra));
  handle(types.SubscribeRequestSchema, () => ({}));
  handle(types.UnsubscribeRequestSchema, () => ({}));

  for (const [name, [argsSchema, contents]] of Object.entries(PROMPTS)) {
    mcp.registerPrompt(name, { description: name.replaceAll('_', ' '), argsSchema }, (input) => ({
      messages: contents(input).map((content) => ({ role: 'user', content })),
    }));
  }
  const readNote = ({ href }) => ({ contents: [note(href)] });
  const readPicture = ({ href }) => ({ contents: [{ uri: href, mimeType: 'image/png', blob: PNG }] });
  for (const [name, address, read] of [
    ['note', 'test://static-text', readNote],
    ['watched note', 'test://watched-resource', readNote],
    ['picture', 'test://static-binary', readPicture],
    ['numbered note', new ResourceTemplate('test://template/{id}/data', { list: undefined }), readNote],
  ]) {
    mcp.registerResource(name, address, { description: `A ${name}` }, read);
  }
  return mcp;
}
