import { describe, expect, test, vi } from 'vitest';
import { scripted, WAYS } from './sdks.mjs';

const TEXT = 'It is sunny today.';
const CALL = { name: 'weather', arguments: { city: 'Oslo' } };
const ERRORS = ['rate-limit', 'overloaded', 'server-error', 'unauthorized', 'context-length'];

const OPENAI =
  'RateLimitError 429, InternalServerError 503, InternalServerError 500, AuthenticationError 401, BadRequestError 400';
const BEDROCK =
  'ThrottlingException 429, ServiceUnavailableException 503, InternalServerException 500, UnrecognizedClientException 403, ValidationException 400';
/** What each SDK throws for each of `ERRORS`. */
const THROWN = {
  chat: OPENAI,
  responses: OPENAI,
  anthropic: OPENAI.replace('InternalServerError 503', 'OverloadedError 529'),
  gemini: 'ApiError 429, ApiError 503, ApiError 500, ApiError 400, ApiError 400',
  interactions: OPENAI,
  gateway:
    'GatewayRateLimitError 429, GatewayInternalServerError 503, GatewayInternalServerError 500, GatewayAuthenticationError 401, GatewayInvalidRequestError 400',
  converse: BEDROCK,
  invoke: BEDROCK,
  ollama: 'ResponseError 429, ResponseError 503, ResponseError 500, ResponseError 401, ResponseError 400',
  cohere:
    'TooManyRequestsError 429, ServiceUnavailableError 503, InternalServerError 500, UnauthorizedError 401, BadRequestError 400',
};
const THROWN_IN_STREAM = {
  chat: 'APIError',
  responses: 'APIError',
  anthropic: 'APIError',
  gemini: 'ApiError',
  converse: 'ModelStreamErrorException',
  invoke: 'ModelStreamErrorException',
  ollama: 'Error',
  gateway: 'Object',
};

const classOf = (error) => ((error.name ?? 'Error') === 'Error' ? error.constructor.name : error.name);
const statusOf = (error) => error.status ?? error.statusCode ?? error.status_code ?? error.$metadata?.httpStatusCode;
const failure = (asked) =>
  asked.then(
    (said) => expect.unreachable(JSON.stringify(said)),
    (error) => error,
  );

describe.each(WAYS)('$sdk, stream: $stream', ({ sdk, stream, ask }) => {
  /** Hands the call that meets the fault to `check`. The next one must get the reply unharmed. */
  async function meet(fault, check, options) {
    const proxy = await scripted({ fault, times: 1 }, { replies: [TEXT] });
    await check(ask(proxy, options));
    expect((await ask(proxy)).text).toBe(TEXT);
  }

  test("throws its own class for each of the provider's errors", async () => {
    const proxy = await scripted(...ERRORS.map((type) => ({ fault: { type, message: `Now ${type}` }, times: 1 })));
    const thrown = [];
    for (const type of ERRORS) {
      const error = await failure(ask(proxy));
      // The AI SDK has its own words for a refused key.
      expect(error.message).toMatch(sdk === 'gateway' && type === 'unauthorized' ? /authenticat/ : `Now ${type}`);
      thrown.push(`${classOf(error)} ${statusOf(error)}`);
    }
    // `generateText` throws a copy of that error, without its status.
    expect(thrown.join(', ').replace('GatewayAuthenticationError undefined', 'GatewayAuthenticationError 401')).toBe(
      THROWN[sdk],
    );
  });

  test('waits out latency and a stall that ends', async () => {
    const slow = ['latency', 'stall'].map((type) => ({ fault: { type, ms: 5 }, reply: TEXT, times: 1 }));
    const proxy = await scripted(...slow);
    for (const _ of slow) expect((await ask(proxy)).text).toBe(TEXT);
  });

  test('can be aborted in a stall', async () => {
    const proxy = await scripted({ fault: 'stall' });
    const error = await failure(ask(proxy, { signal: AbortSignal.timeout(30) }));
    expect(error.message).toMatch(/aborted/);
  });

  test('throws on a disconnect', () =>
    meet('disconnect', (asked) =>
      expect(asked).rejects.toThrow(/terminated|aborted|Connection error|Gateway request failed|Failed to process/),
    ));

  // Cohere's SDK hands a body that is not JSON on as a reply with no message.
  const unparsed = (!stream && { cohere: /undefined/, gateway: /Gateway request failed/ }[sdk]) || /JSON/;

  test('throws on an early end, or is left with part of the text and no finish', () =>
    meet('early-end', async (asked) => {
      if (!stream) return expect(asked).rejects.toThrow(unparsed);
      if (/chat|anthropic|ollama/.test(sdk)) return expect(asked).rejects.toThrow(/finish_reason|ended|receive done/);
      const { text, finish } = await asked;
      expect(text).toMatch(/^It is (sunny )?$/);
      expect(finish).toBe({ responses: 'in_progress', gateway: 'other' }[sdk]);
    }));

  test('reports an error inside the stream', () =>
    meet({ type: 'stream-error', message: 'Out of luck' }, async (asked) => {
      const finish = stream && { cohere: 'ERROR', interactions: 'api_error' }[sdk];
      if (finish) return expect((await asked).finish).toBe(finish);
      const error = await failure(asked);
      expect(error.message).toContain('Out of luck');
      expect(classOf(error)).toBe(stream ? THROWN_IN_STREAM[sdk] : THROWN[sdk].split(/,? /)[4]);
    }));

  test('throws on malformed JSON, or skips the line', async () => {
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
    await meet('malformed-json', async (asked) =>
      stream && /ollama|interactions/.test(sdk)
        ? expect((await asked).text).toBe(sdk === 'ollama' ? 'It is sunny ' : 'It is today.')
        : expect(asked).rejects.toThrow(unparsed),
    );
    warn.mockRestore();
  });

  test("passes the model's mistakes on", async () => {
    const faults = ['missing-argument', 'wrong-type', 'unknown-tool', 'invalid-arguments'];
    const proxy = await scripted(...faults.map((fault) => ({ fault, times: 1 })), { replies: [{ toolCalls: [CALL] }] });
    const called = async () => (await ask(proxy)).calls.map((call) => call.slice(0, 2));
    expect(await called()).toEqual([['weather', {}]]);
    expect(await called()).toEqual([['weather', { city: { value: 'Oslo' } }]]);
    expect(await called()).toEqual([['no_such_tool', CALL.arguments]]);
    if (sdk === 'ollama') await expect(ask(proxy)).rejects.toThrow('error parsing tool call');
    else if (sdk === 'interactions' && !stream) await expect(ask(proxy)).rejects.toThrow('cannot be parsed');
    else if (sdk === 'gemini' || (sdk === 'converse' && !stream)) {
      expect(await ask(proxy)).toMatchObject({ calls: [], finish: expect.stringMatching(/^malformed_/i) });
    } else {
      const isParsed = sdk === 'anthropic' || (sdk === 'invoke' && !stream);
      expect(await called()).toEqual([['weather', isParsed ? {} : '{"city"']]);
    }
    expect(await called()).toEqual([['weather', CALL.arguments]]);
  });
});

// Google's and Ollama's SDKs do not retry by default.
test.for(WAYS.filter(({ sdk, stream }) => !stream && !/gemini|ollama|invoke/.test(sdk)))(
  '$sdk retries a rate limit by itself',
  async ({ ask }) => {
    const proxy = await scripted({ fault: { type: 'rate-limit', retryAfter: 0.01 }, times: 1 }, { reply: TEXT });
    expect((await ask(proxy, { retries: 1 })).text).toBe(TEXT);
  },
);

const post = (proxy, path, body) => fetch(proxy.url + path, { method: 'POST', body: JSON.stringify(body) });

test.for([0, 1])("an error after %i frames leaves Gemini's array whole", async (frame) => {
  const proxy = await scripted({ fault: { type: 'stream-error', frame }, reply: TEXT });
  const chunks = await (await post(proxy, '/gemini/v1beta/models/m:streamGenerateContent', { contents: [] })).json();
  expect(chunks.slice(frame)).toMatchObject([{ error: { code: 500, status: 'INTERNAL' } }]);
});

test('a mistake does not apply to an API in which no call can be written', async () => {
  const proxy = await scripted({ fault: 'unknown-tool' });
  const response = await post(proxy, '/bedrock/model/meta.llama3/invoke', { prompt: 'Hi' });
  expect(response.headers.get('x-reprise')).toBe('missed');
});

test.for([
  ['/anthropic/v1/files', 401, { error: { type: 'authentication_error' } }],
  ['/ollama/v1/embeddings', 401, { error: { code: 'invalid_api_key' } }],
  ['/vertex/v1/publishers/google/models/m:generateContent', 401, { error: { status: 'UNAUTHENTICATED' } }],
  ['/gemini/v1beta/models/m:embedContent', 400, { error: { details: [{ reason: 'API_KEY_INVALID' }] } }],
])("%s is refused in its provider's shape", async ([path, status, body]) => {
  const response = await post(await scripted({ fault: 'unauthorized' }), path, {});
  expect([response.status, await response.json()]).toMatchObject([status, body]);
});
