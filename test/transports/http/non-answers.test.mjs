import { describe, expect, test } from 'vitest';
import { ask, CHAT, chat, completion, echo, sendJson } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

const JSON_TYPE = 'application/json';
const SSE = 'text/event-stream';
const MESSAGES = '/anthropic/v1/messages';
const RESPONSES = '/openai/v1/responses';
const GEMINI = '/gemini/v1beta/models/m:generateContent';
const PAGE = '<!DOCTYPE html><html>Sign in</html>';

const gives =
  (status, body, type = JSON_TYPE, headers = {}) =>
  (_, response) =>
    response
      .writeHead(status, { 'content-type': type, ...headers })
      .end(typeof body === 'string' ? body : JSON.stringify(body));
const anthropicError = (message) => ({ type: 'error', error: { type: 'invalid_request_error', message } });
const failed = (code) => ({ id: 'resp_1', status: 'failed', output: [], error: { code, message: 'No' } });
const failedStream = (code) =>
  [
    { type: 'response.created' },
    { type: 'error', error: { code } },
    { type: 'response.failed', response: failed(code) },
  ]
    .map((event) => `data: ${JSON.stringify(event)}\n\n`)
    .join('');
const NO_CREDIT = anthropicError('Your credit balance is too low to access the Anthropic API.');
const FLAGGED = { error: { code: 403, message: 'Flagged', metadata: { reasons: ['violence'], flagged_input: 'Hi' } } };

describe('is relayed, is not saved and replaces nothing', () => {
  test.each([
    ['a web page', CHAT, gives(200, PAGE, 'text/html')],
    ['a web page labelled as a stream', CHAT, gives(200, PAGE, SSE)],
    ['a web page in place of a list of files', '/openai/v1/files', gives(200, PAGE, 'text/html')],
    ["a proxy's 404 page", CHAT, gives(404, PAGE, 'text/html')],
    ['a redirect to a login', CHAT, gives(302, '', 'text/html', { location: 'https://vpn.example/login' })],
    ['plain text', CHAT, gives(200, 'upstream connect error', 'text/plain')],
    ['no body', MESSAGES, gives(200, '')],
    ['an empty object', GEMINI, gives(200, {})],
    ['no choices', CHAT, gives(200, { id: 'x', choices: [] })],
    ['cut-off JSON', '/cohere/v2/chat', gives(200, '{\n "message": {\n  "content": [\n   "a"')],
    ['cut-off embeddings', '/openai/v1/embeddings', gives(200, '{"data":[{"embedding":[0.1,')],
    ['a failed response', RESPONSES, gives(200, failed('server_error'))],
    ['a cancelled response', RESPONSES, gives(200, { object: 'response', status: 'cancelled', output: [] })],
    ['a failed stream', RESPONSES, gives(200, failedStream('server_error'), SSE)],
    ['an error labelled as a stream', CHAT, gives(200, { error: { message: 'Down' } }, SSE)],
    ["Anthropic's overload in a 200", MESSAGES, gives(200, { type: 'error', error: { type: 'overloaded_error' } })],
    ["Ollama's error in a 200", '/ollama/api/chat', gives(200, { error: 'model runner has stopped' })],
    ["Cohere's error in a 200", '/cohere/v2/chat', gives(200, { id: 'x', finish_reason: 'ERROR' })],
    ["Bedrock's message in a 200", '/bedrock/model/m/converse', gives(200, { message: 'Try again' })],
    ['a choice that failed', CHAT, gives(200, { choices: [{ message: { content: 'Ha' }, finish_reason: 'error' }] })],
    ['no credit', MESSAGES, gives(400, NO_CREDIT)],
    ['no credit, through a gateway', '/gateway/v1/chat/completions', gives(400, NO_CREDIT)],
    ['a disabled organization', MESSAGES, gives(400, anthropicError('This organization has been disabled.'))],
    [
      "OpenAI's hard limit",
      '/openai/v1/images/generations',
      gives(400, { error: { code: 'billing_hard_limit_reached' } }),
    ],
    ["Gemini's bad key", GEMINI, gives(400, [{ error: { code: 400, details: [{ reason: 'API_KEY_INVALID' }] } }])],
    ["xAI's bad key", '/xai/v1/chat/completions', gives(400, { code: 'x', error: 'Incorrect API key provided: a***' })],
    ["Groq's limit of tokens a minute", CHAT, gives(413, { error: { code: 'rate_limit_exceeded' } })],
    [
      "AWS's quota",
      '/bedrock/model/m/converse',
      gives(400, { message: 'No' }, JSON_TYPE, { 'x-amzn-errortype': 'ServiceQuotaExceededException:http://a/' }),
    ],
  ])('%s', async (_, path, bad) => {
    const box = await sandbox(bad);
    const pass = async (mode) =>
      ask(await box.open(mode, { upstream: { gateway: box.upstream.url } }), chat('Hi'), { path });
    const direct = await ask(box.upstream, chat('Hi'), { path });
    expect(await pass('auto')).toMatchObject({ status: direct.status, text: direct.text });
    expect((await pass('replay')).outcome).toBe('missed');
    box.upstream.answer = echo;
    await pass('auto');
    box.upstream.answer = bad;
    await pass('record');
    expect((await pass('replay')).said).toBe('re: Hi');
  });
});

describe('is saved', () => {
  test.each([
    ["OpenRouter's moderation, a 403", CHAT, gives(403, FLAGGED)],
    ['the same inside a 200', CHAT, gives(200, FLAGGED)],
    ['a context limit with status 500', CHAT, gives(500, { error: { code: 500, type: 'exceed_context_size_error' } })],
    ["Anthropic's context limit", MESSAGES, gives(400, anthropicError('prompt is too long: 300 tokens > 200 maximum'))],
    ['a response that failed for its prompt', RESPONSES, gives(200, failed('invalid_prompt'))],
    ['a stream that failed for its length', RESPONSES, gives(200, failedStream('context_length_exceeded'), SSE)],
    ['a blocked prompt', GEMINI, gives(200, { promptFeedback: { blockReason: 'SAFETY' } })],
    ['an error that only quotes a request about keys', CHAT, gives(422, { detail: [{ input: 'Invalid API key' }] })],
    [
      'an answer that speaks of the bill',
      CHAT,
      gives(200, completion('Your credit balance is too low', { error: null })),
    ],
    ['an answer labelled as HTML', CHAT, gives(200, completion('Hello'), 'text/html')],
    ['lines labelled as JSON', '/ollama/api/chat', gives(200, '{"done":false}\n{"done":true}\n')],
    ['a stored web page', '/openai/v1/files/file-1/content', gives(200, PAGE, 'text/html')],
    ['a job that has failed', '/openai/v1/batches/b/cancel', gives(200, failed('server_error'))],
    ["a shop's page", '/shop/cart', gives(200, PAGE, 'text/html'), {}],
    ["a shop's empty reply at a path like a model's", '/shop/messages', gives(201, ''), { to: 'ana' }],
    ["a shop's word on a customer's credit", '/shop/orders', gives(400, NO_CREDIT), {}],
  ])('%s', async (_, path, answer, body = chat('Hi')) => {
    const box = await sandbox(answer);
    const live = await ask(await box.open('auto', { upstream: { shop: box.upstream.url } }), body, { path });
    expect(live.outcome).toBe('recorded');
    const replayed = await ask(await box.open('replay'), body, { path });
    expect(replayed).toMatchObject({ outcome: 'replayed', status: live.status, text: live.text });
  });
});

test('a refusal inside a 200 does not replace an answer', async () => {
  const box = await sandbox(echo);
  await ask(await box.open('auto'), chat('Hi'), { path: RESPONSES });
  for (const refusal of [gives(200, failed('invalid_prompt')), gives(200, failedStream('invalid_prompt'), SSE)]) {
    box.upstream.answer = refusal;
    await ask(await box.open('record'), chat('Hi'), { path: RESPONSES });
    expect((await ask(await box.open('replay'), chat('Hi'), { path: RESPONSES })).said).toBe('re: Hi');
  }
});

test('an error about the bill says that it is only forwarded, and --save-status keeps it', async () => {
  const box = await sandbox(gives(400, NO_CREDIT));
  const proxy = await box.open('auto');
  expect((await ask(proxy, chat('Hi'))).outcome).toBe('forwarded');
  expect((await proxy.stop()).unrecorded).toEqual([expect.stringContaining('about the key or the bill')]);
  await ask(await box.open('auto', { saveStatus: [400] }), chat('Hi'));
  expect((await ask(await box.open('replay'), chat('Hi'))).outcome).toBe('replayed');
});

test("a local server's context limit is saved though the key is the dummy", async () => {
  const box = await sandbox(
    gives(400, { object: 'error', message: "This model's maximum context length is 8 tokens" }),
  );
  const proxy = await box.open('auto');
  const headers = { authorization: `Bearer ${proxy.env.OPENAI_API_KEY}` };
  expect((await ask(proxy, chat('Hi'), { headers })).outcome).toBe('recorded');
});

test('a long error is relayed and saved whole', async () => {
  const error = { error: { message: 'no '.repeat(100_000) } };
  const box = await sandbox((_, response) => sendJson(response, error, 400));
  for (const mode of ['auto', 'replay']) expect((await ask(await box.open(mode), chat('Hi'))).json).toEqual(error);
});
