import { expect, test } from 'vitest';
import { withoutEscapes } from '../../src/core/json-escapes.js';
import { answerOf, stepsOf } from '../../src/dialects/conversation.js';
import { callsOf } from '../../src/trajectory/calls.js';
import { turnsOf } from '../../src/trajectory/turns.js';
import { PNG, picture } from '../kit/viewer/support.mjs';
import { ask, chat, completion, sendJson, user } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

const CHAT = 'openai/v1/chat/completions';
const RESPONSES = 'openai/v1/responses';
const MESSAGES = 'anthropic/v1/messages';
const GEMINI = 'gemini/v1beta/models/flash:generateContent';
const CONVERSE = 'bedrock/model/nova/converse';

/** A list of `data` is a stream. */
function exchange(target, body, data = {}, status = 200) {
  const [, route, path] = /^(\w+)(.*)/.exec(target);
  const isStream = Array.isArray(data);
  const frames = isStream ? data.map((each) => `data: ${JSON.stringify(each)}\n\n`) : [JSON.stringify(data)];
  return {
    request: { method: 'POST', route, path, query: '', headers: {}, form: 'json', body },
    reply: { status, headers: {}, framing: isStream ? 'sse' : 'whole', frames, times: [] },
  };
}
const turnOf = (...given) => turnsOf([exchange(...given)])[0];
const lines = (steps) => steps.map(({ kind, text, isError }) => `${isError ? 'failed' : kind}: ${text}`);

test('a tool that OpenAI runs has its result or its failure, and the echo of it is not new', () => {
  const call = { type: 'mcp_call', name: 'find', arguments: '{}' };
  const output = [
    { ...call, id: 'a', output: 'Two events', error: null },
    { ...call, id: 'b', output: null, status: 'failed', error: { type: 'http_error', code: 500, message: 'Down' } },
    { type: 'file_search_call', id: 'c', queries: ['tea'], results: [{ filename: 'tea.txt', text: 'Green' }] },
    { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done' }] },
  ];
  const first = exchange(RESPONSES, { input: [user('Go')] }, { status: 'completed', output });
  const turns = turnsOf([first, exchange(RESPONSES, { input: [user('Go'), ...output, user('More')] })]);
  expect(callsOf(turns).map(({ result, isError }) => [result, isError])).toEqual([
    ['Two events', undefined],
    ['code: 500\nmessage: Down', true],
    ['tea.txt: Green', undefined],
  ]);
  expect(lines(turns[1].sent)).toEqual(['user: More']);
  // What matching and redaction read has no such results.
  expect(answerOf(first).steps.map(({ kind }) => kind)).toEqual(['call', 'call', 'call', 'assistant']);
});

test("Anthropic's search results are spelt out, and a cited sentence is one text with its source", () => {
  const page = { title: 'Ruby', url: 'https://ruby.example' };
  const content = [
    { type: 'web_search_tool_result', content: [{ type: 'web_search_result', ...page, encrypted_content: 'x' }] },
    { type: 'web_fetch_tool_result', content: { type: 'web_fetch_tool_error', error_code: 'url_not_allowed' } },
    { type: 'text', text: 'It is ' },
    { type: 'text', text: '4.0', citations: [{ ...page, cited_text: 'Version 4.0' }] },
    { type: 'text', text: '.' },
  ];
  const { answer, sources, ending } = turnOf(MESSAGES, chat('Go'), {
    role: 'assistant',
    content,
    stop_reason: 'end_turn',
  });
  expect(lines(answer)).toEqual([
    'result: title: Ruby\nurl: https://ruby.example',
    'failed: error_code: url_not_allowed',
    'assistant: It is 4.0.',
  ]);
  expect([sources, ending]).toEqual([[{ ...page, quote: 'Version 4.0' }], undefined]);
});

test.each([
  [MESSAGES, (failed) => chat([user([{ type: 'tool_result', content: 'No', is_error: failed }])])],
  [CONVERSE, (failed) => chat([user([{ toolResult: { content: [], status: failed ? 'error' : 'success' } }])])],
  [
    GEMINI,
    (failed) => ({ contents: [{ parts: [{ functionResponse: { response: { error: failed ? 'No' : null } } }] }] }),
  ],
  [
    'gemini/v1beta/interactions',
    (is_error) => ({ model: 'flash', input: [{ type: 'function_result', result: 'No', is_error }] }),
  ],
])('%s marks a failed result, and only that', (target, body) => {
  expect([true, false].map((failed) => turnOf(target, body(failed)).sent[0].isError)).toEqual([true, undefined]);
});

test("Cohere's history and an image's size are in a turn, and not in the steps that name a file", () => {
  const chat_history = [
    { role: 'USER', message: 'Hi' },
    { role: 'CHATBOT', message: 'Hello' },
  ];
  const cohere = exchange('cohere/v1/chat', { model: 'command', chat_history, message: 'More' });
  const image = exchange(CHAT, chat([user([picture(`data:image/png;base64,${PNG}`)])]));
  expect(turnsOf([cohere, image]).map(({ sent }) => lines(sent))).toEqual([
    ['user: Hi', 'assistant: Hello', 'user: More'],
    ['user: [image_url: image/png, 70 bytes]'],
  ]);
  expect([cohere, image].map(({ request }) => lines(stepsOf(request)))).toEqual([
    ['user: More'],
    ['user: [image_url]'],
  ]);
});

test('each choice of a stream has its own text and ending', () => {
  const delta = (index, content, finish_reason) => ({ choices: [{ index, delta: { content }, finish_reason }] });
  const events = [delta(0, 'A'), delta(1, 'B'), delta(0, 'a', 'stop'), delta(1, 'b', 'length')];
  expect(turnOf(CHAT, chat('Go'), events)).toMatchObject({
    answer: [{ text: 'Aa' }],
    ending: undefined,
    alternatives: [{ answer: [{ text: 'Bb' }], ending: 'cut off at the token limit (length)' }],
  });
});

const incomplete = (reason) => ({ status: 'incomplete', output: [], incomplete_details: { reason } });
test.each([
  [RESPONSES, incomplete('max_output_tokens'), 'cut off at the token limit (max_output_tokens)'],
  [RESPONSES, incomplete('content_filter'), 'incomplete: content_filter'],
  [GEMINI, { promptFeedback: { blockReason: 'SAFETY' } }, 'SAFETY'],
  [GEMINI, { candidates: [{ finishReason: 'STOP', finishMessage: 'Model generated function call(s).' }] }, undefined],
  [
    CONVERSE,
    { stopReason: 'guardrail_intervened', trace: { guardrail: { name: 'tea' } } },
    'guardrail_intervened\nname: tea',
  ],
  [CONVERSE, { stopReason: 'end_turn', trace: { guardrail: { name: 'tea' } } }, undefined],
  ['bedrock/model/titan/invoke', { results: [{ completionReason: 'FINISH' }] }, undefined],
])('%s says how %j ended', (target, data, ending) => {
  expect(turnOf(target, { input: 'Go' }, data).ending).toBe(ending);
});

test('vectors and files are given by their size, and short lists and words as they are', () => {
  const vector = Array(64).fill(0.5);
  const packed = Buffer.from(Float32Array.from(vector).buffer).toString('base64');
  const data = [{ embedding: vector }, { embedding: packed }, { b64_json: PNG, box: [1, 2], data: 'Tea' }];
  const { sent, answer } = turnOf('openai/v1/embeddings', { image: `data:image/png;base64,${PNG}` }, { data });
  expect(JSON.parse(sent[0].text)).toEqual({ image: '[image/png, 70 bytes]' });
  expect(JSON.parse(answer[0].text).data).toEqual([
    { embedding: '[vector of 64 numbers]' },
    { embedding: '[vector of 64 numbers]' },
    { b64_json: '[70 bytes]', box: [1, 2], data: 'Tea' },
  ]);
  expect(turnOf('ollama/api/embed', { input: 'Tea' }, { prompt_eval_count: 3 }).tokens.input).toBe(3);
});

test.each([
  [String.raw`{"a": "Z\u00fcrich", "n": 12345678901234567890}`, '{"a": "Zürich", "n": 12345678901234567890}'],
  [String.raw`{"a":"{\"b\":\"\\u00fc\"}"}`, String.raw`{"a":"{\"b\":\"ü\"}"}`],
  [String.raw`["C:\\u00fc", "\u001b"]`, String.raw`["C:\\u00fc", "\u001b"]`],
  [String.raw`Type "\u00fc"`, String.raw`Type "\u00fc"`],
])('%s reads as %s', (text, read) => {
  expect(withoutEscapes(text)).toBe(read);
});

test('show prints other choices, endings, decoded results and errors', async () => {
  const choices = ['One', 'Two'].map((content, index) => ({ index, message: { content }, finish_reason: 'length' }));
  const box = await sandbox((_, response) => sendJson(response, { ...completion(''), choices }));
  const proxy = await box.open('auto');
  await ask(proxy, chat([user('Go'), { role: 'tool', content: String.raw`{"city":"Z\u00fcrich"}` }]));
  box.upstream.answer = (_, response) =>
    response.writeHead(400, { 'content-type': 'application/json' }).end('{"error":{"message":"Too long"}}');
  await ask(proxy, chat('Again'));
  await proxy.stop();
  const { stdout } = await box.reprise(['show']);
  expect(stdout).toMatch(/"Zürich"}\n +assistant One\n +ending +cut off.*\n +choice 2\n +assistant Two\n/);
  expect(stdout).toMatch(/user +Again\n +error +Too long\n/);
});
