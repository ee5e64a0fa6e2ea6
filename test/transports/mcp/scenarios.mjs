// What the clients do, as data, so that each SDK goes through the same steps.
// A step is [label, action, ...arguments]; the actions are in scenario-client.mjs and its Python twin.

const tool = (name, input = {}, label = name) => [label, 'callTool', name, input];
const request = (method, params = {}, label = method) => [label, 'request', method, params];
const hear = (method, count) => [`${method} ${count}`, 'hear', method, count];

const DOCUMENT = 'demo://resource/static/document/architecture.md';
const NOTE = 'notes://today';

export const EVERYTHING = [
  // The server asks for roots on a timer, and logs the answer.
  hear('notifications/message', 1),
  request('ping'),
  request('logging/setLevel', { level: 'debug' }),
  request('tools/list'),
  tool('echo', { message: 'héllo "wörld"\n🌍' }),
  tool('get-sum', { a: 2, b: 3.5 }),
  tool('get-sum', { a: 'two' }, 'bad arguments'),
  tool('get-tiny-image'),
  tool('get-annotated-message', { messageType: 'error', includeImage: true }),
  tool('get-structured-content', { location: 'Chicago' }),
  tool('get-resource-links', { count: 2 }),
  tool('get-resource-reference', { resourceType: 'Text', resourceId: 3 }),
  // Even with no proxy, the last step races the result, so only the others are compared.
  ['progress', 'progress', 'trigger-long-running-operation', { duration: 0.2, steps: 4 }, 3],
  ['cancel', 'cancel', 'trigger-long-running-operation', { duration: 1, steps: 10 }],
  request('resources/list'),
  request('resources/templates/list'),
  request('resources/read', { uri: DOCUMENT }),
  request('resources/read', { uri: 'demo://resource/dynamic/text/7' }, 'template'),
  request('resources/read', { uri: 'demo://nothing' }, 'no such resource'),
  request('resources/subscribe', { uri: DOCUMENT }),
  tool('toggle-subscriber-updates', {}, 'updates on'),
  hear('notifications/resources/updated', 1),
  tool('toggle-subscriber-updates', {}, 'updates off'),
  request('resources/unsubscribe', { uri: DOCUMENT }),
  hear('notifications/message', 3),
  request('prompts/list'),
  request('prompts/get', { name: 'args-prompt', arguments: { city: 'Oslo' } }),
  request('completion/complete', {
    ref: { type: 'ref/prompt', name: 'completable-prompt' },
    argument: { name: 'name', value: 'A' },
    context: { arguments: { department: 'Engineering' } },
  }),
  tool('trigger-sampling-request', { prompt: 'Where to?', maxTokens: 20 }),
  tool('trigger-elicitation-request'),
  tool('get-roots-list', {}, 'roots'),
  ['change roots', 'changeRoots'],
  hear('notifications/message', 4),
  tool('get-roots-list', {}, 'changed roots'),
  tool('toggle-simulated-logging', {}, 'logging on'),
  hear('notifications/message', 5),
  tool('toggle-simulated-logging', {}, 'logging off'),
];

/** Takes the server four seconds. */
export const TASK = ['task', 'task', 'simulate-research-query', { topic: 'python', ambiguous: true }];

export const MODERN = [
  request('tools/list'),
  ['pages', 'pages'],
  tool('weather', { city: 'Zürich' }),
  tool('plan-trip'),
  ['progress', 'progress', 'count', {}, 3],
  request('resources/read', { uri: NOTE }, 'old note'),
  ['listen', 'listen', NOTE, 'write', { text: 'Buy milk.' }],
  request('resources/read', { uri: NOTE }, 'new note'),
  request('resources/read', { uri: 'notes://never' }, 'no such note'),
  ['cancel', 'cancel', 'hang', {}],
  tool('await-cancellation'),
];
