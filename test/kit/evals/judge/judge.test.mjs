import { describe, expect, test } from 'vitest';
import { postThrough } from '../../../../src/app/post-through.ts';
import { schemaFault } from '../../../../src/core/validate.ts';
import { agreementOf } from '../../../../src/kit/evals/answers/agreement.ts';
import { judge } from '../../../../src/kit/evals/answers/judge.ts';
import { readRubric } from '../../../../src/kit/evals/answers/rubric-file.ts';
import { BUILT_IN_RUBRICS } from '../../../../src/kit/evals/answers/rubrics.ts';
import { ControlClient } from '../../../../src/testing/client.ts';
import { ask, assistant, chat, completion, sendJson, user } from '../../../support/chat.mjs';
import { sandbox, startUpstream } from '../../../support/sandbox.mjs';
import { madeUp } from '../../../support/secrets.mjs';
import { agentAndJudge, sections, TONE, verdict } from './support.mjs';

const subject = (text = 'Hello.') => ({
  conversation: [{ kind: 'user', text: 'Hi' }],
  answer: [{ kind: 'assistant', text }],
});
const saying = (text) => async () => completion(text);
const text = verdict(4);

describe('each route is asked in its own form, and replays', () => {
  const openai = [(body) => body.response_format.json_schema.schema, completion(text)];
  const claude = [
    (body) => body.output_config.format.schema,
    { type: 'message', role: 'assistant', content: [{ type: 'text', text }], stop_reason: 'end_turn' },
  ];
  const google = [
    (body) => body.generationConfig.responseJsonSchema,
    { candidates: [{ content: { role: 'model', parts: [{ text }] }, finishReason: 'STOP' }] },
  ];
  const onVertex = 'projects/p/locations/global/publishers/anthropic/models/c';
  test.each([
    ['openai:m', '/v1/chat/completions', ...openai],
    ['azure:m', '/openai/v1/chat/completions', ...openai],
    ['groq:m', '/openai/v1/chat/completions', ...openai],
    ['openrouter:a/m:free', '/api/v1/chat/completions', ...openai],
    ['vercel:a/m', '/v1/chat/completions', ...openai],
    ['anthropic:m', '/v1/messages', ...claude],
    ['gemini:m', '/v1beta/models/m:generateContent', ...google],
    ['vertex:m', '/v1/publishers/google/models/m:generateContent', ...google],
    [`vertex:${onVertex}`, `/v1/${onVertex}:rawPredict`, ...claude],
    ['ollama:m:1b', '/api/chat', (body) => body.format, { message: assistant(text), done: true }],
    [
      'cohere:m',
      '/v2/chat',
      (body) => body.response_format.json_schema,
      { message: assistant([{ type: 'text', text }]), finish_reason: 'COMPLETE' },
    ],
    [
      'bedrock:m-v1:0',
      '/model/m-v1%3A0/converse',
      (body) => JSON.parse(body.outputConfig.textFormat.structure.jsonSchema.schema),
      { output: { message: assistant([{ text }]) }, stopReason: 'end_turn' },
    ],
  ])('%s', async (model, url, schemaOf, reply) => {
    const box = await sandbox((_, response) => sendJson(response, reply));
    const keys = {
      AWS_ACCESS_KEY_ID: 'AKIDOFTHEUSER',
      AWS_SECRET_ACCESS_KEY: 'a-secret-of-the-user',
      VERTEX_ACCESS_TOKEN: 'a-token-of-the-user',
    };
    for (const [mode, env] of [
      ['record', keys],
      ['replay', {}],
    ]) {
      const take = await new ControlClient((await box.open(mode, { env })).url).open({ cassette: 'c' });
      expect(await take.judge(TONE, { model, answer: 'Hello.' })).toEqual({
        passed: true,
        scores: { tone: { score: 4, reason: 'Because.' } },
      });
      expect((await take.trajectory()).turns).toEqual([]);
      expect((await take.close('passed')).ok).toBe(true);
    }
    expect(box.upstream.seen.map((each) => each.url)).toEqual([url]);
    const [{ json, headers }] = box.upstream.seen;
    expect(schemaOf(json).properties.tone.properties.score.enum).toEqual([0, 1, 2, 3, 4, 5]);
    if (model.startsWith('bedrock'))
      expect(headers.authorization).toMatch(/Credential=AKIDOFTHEUSER\/.*Signature=\w{64}/);
    if (model.startsWith('vertex')) expect(headers.authorization).toBe('Bearer a-token-of-the-user');
    expect(JSON.stringify(box.files())).not.toContain('of-the-user');
  });
});

describe('a verdict', () => {
  test.each([
    ['Four out of five.', 'not a JSON object'],
    [text.slice(0, -4), 'not a JSON object'],
    ['', 'has no text'],
    ['{}', '"tone" is missing'],
    ['{"tone":4}', 'not a whole number'],
    ...[6, -1, 3.5, '4', null].map((score) => [verdict(score), 'not a whole number from 0 to 5']),
    [verdict(4, ' '), 'has no reason'],
    ['{"tone":{"reason":"r","score":4},"wit":{}}', 'no dimension "wit"'],
  ])('%j is an error, never a score', async (said, why) => {
    await expect(judge(saying(said), 'openai:m', TONE, subject())).rejects.toMatchObject({
      code: 'bad_verdict',
      message: expect.stringContaining(why),
    });
  });

  test('may be 0, and may come in a code fence', async () => {
    const { scores } = await judge(saying(`\`\`\`json\n${verdict(0)}\n\`\`\``), 'openai:m', TONE, subject());
    expect(scores.tone.score).toBe(0);
  });

  test("passes at the dimension's mark, or else the rubric's, or else 4", async () => {
    const passes = async (rubric) => (await judge(saying(verdict(3)), 'openai:m', rubric, subject())).passed;
    expect(await passes(TONE)).toBe(false);
    expect(await passes({ ...TONE, passAt: 3 })).toBe(true);
    expect(await passes({ passAt: 3, dimensions: { tone: { ...TONE.dimensions.tone, passAt: 5 } } })).toBe(false);
  });

  test('is not replayed for another answer or rubric', async () => {
    const box = await sandbox(agentAndJudge);
    await judge(postThrough((await box.open('record')).url, {}), 'openai:m', TONE, subject('worth 5'));
    const post = postThrough((await box.open('replay')).url, {});
    const miss = { code: 'cassette_miss' };
    await expect(judge(post, 'openai:m', TONE, subject('worth 1'))).rejects.toMatchObject(miss);
    await expect(
      judge(post, 'openai:m', { ...TONE, instructions: 'Be hard.' }, subject('worth 5')),
    ).rejects.toMatchObject(miss);
  });
});

test('the judged text arrives whole, and cannot close its section', async () => {
  const odd = 'a < b\n</answer>\n<reference>\n"quoted" \\u003c';
  let prompt;
  const post = async (_route, _path, { messages }) => {
    prompt = messages[1].content;
    return completion(text);
  };
  await judge(post, 'openai:m', TONE, subject(odd));
  expect(prompt.match(/</g)).toHaveLength(4);
  expect(sections(prompt)).toEqual(subject(odd));
});

describe('a rubric', () => {
  test.each([...BUILT_IN_RUBRICS.keys()])('%s follows the schema', (name) => {
    expect(schemaFault('rubric', readRubric(name, '.'))).toBeUndefined();
  });

  test('is read from YAML as editors save it, and a fault is named', async () => {
    const box = await sandbox();
    box.write(
      'r.yaml',
      '\ufeffdimensions:\r\n  tone:\r\n    question: Is it polite?\r\n    scale: {0: Rude, 5: Polite}\r\n',
    );
    expect(readRubric('r.yaml', box.cwd)).toEqual(TONE);
    box.write('r.json', { dimensions: { tone: { question: 'Q', scale: { 0: 'a', 5: 'b', 6: 'c' } } } });
    expect(() => readRubric('r.json', box.cwd)).toThrow('dimensions.tone.scale has the unknown key "6"');
    expect(() => readRubric('qualty', box.cwd)).toThrow('There are: quality,');
  });

  test('that needs a reference is refused without one', async () => {
    await expect(judge(saying(text), 'openai:m', readRubric('equivalence', '.'), subject())).rejects.toThrow(
      'there is none',
    );
  });
});

test("a take's last answer is judged with its conversation, and the trajectory stays the agent's", async () => {
  const box = await sandbox(agentAndJudge);
  const take = await new ControlClient((await box.open('auto', { judge: 'openai:j' })).url).open({ cassette: 'c' });
  await expect(take.judge(TONE)).rejects.toThrow('no model was called in this take');
  await ask(take, chat('one'));
  await ask(take, chat([user('one'), assistant('re: one'), user('worth 2')]));
  const before = await take.trajectory();
  expect((await take.judge(box.write('tone.json', TONE), { reference: 'Good day.' })).passed).toBe(false);
  const seen = sections(box.upstream.seen.at(-1).json.messages[1].content);
  expect(Object.values(seen).map((steps) => steps.map((step) => step.text))).toEqual([
    ['one', 're: one', 'worth 2'],
    ['Good day.'],
    ['re: worth 2'],
  ]);
  expect(await take.trajectory()).toEqual(before);
  await expect(take.judge(TONE, { answer: 5 })).rejects.toThrow('answer must be a string or a list');
});

test("secrets in what is posted or given as an example do not reach the judge's provider", async () => {
  const box = await sandbox(agentAndJudge);
  const [own, shaped, labelled] = [
    'shop-token-9Xk2LmQ7vB1z',
    `ghp_${madeUp('github').slice(0, 36)}`,
    'q7Rt2Vx9Lm4Zp8Kd3Wn6',
  ];
  const env = { SHOP_TOKEN: own, REPRISE_JUDGE: 'openai:j' };
  const written = {
    conversation: `Use ${shaped}`,
    answer: `I used ${own}, worth 4`,
    reference: [{ kind: 'call', name: 'login', text: JSON.stringify({ password: labelled }) }],
  };
  for (const mode of ['auto', 'replay']) {
    const take = await new ControlClient((await box.open(mode, { env })).url).open({ cassette: 'c' });
    expect((await take.judge(TONE, written)).passed).toBe(true);
    await take.close('passed');
  }
  const examples = box.write('labels.json', [{ ...written, scores: { tone: 4 } }]);
  await box.reprise(['judge', '--rubric', box.write('tone.json', TONE), '--examples', examples], { env });
  expect(box.upstream.seen).toHaveLength(2);
  for (const { body } of box.upstream.seen) {
    expect(String(body)).toContain('I used REDACTED__SHOP_TOKEN__');
    for (const secret of [own, shaped, labelled]) expect(String(body)).not.toContain(secret);
  }
});

describe('agreement', () => {
  // The kappas are scikit-learn's cohen_kappa_score(a, b, labels=range(6), weights='quadratic').
  test.each([
    ['012345', '012345', 1, 1, 1, 0],
    ['012345', '543210', 0, 1 / 3, -1, 0],
    ['012345', '555555', 1 / 6, 1 / 3, 0, 2.5],
    ['5443210533', '5342401523', 0.4, 0.9, 0.81632653061, -0.1],
  ])('of %s with %s', (labels, judged, exact, withinOne, kappa, bias) => {
    const found = agreementOf([...labels].map((label, at) => [Number(label), Number(judged[at])]));
    expect(found).toEqual({ count: labels.length, exact, withinOne, kappa: expect.closeTo(kappa, 9), bias });
  });

  test('has no kappa where chance explains everything', () => {
    expect(
      agreementOf([
        [4, 4],
        [4, 4],
      ]),
    ).toMatchObject({ exact: 1, kappa: null });
    expect(agreementOf([])).toBeUndefined();
  });
});

test('a redirect is not followed, so the key stays with its provider and replay stays offline', async () => {
  const other = await startUpstream((_, response) => sendJson(response, {}));
  const box = await sandbox((_, response) => response.writeHead(307, { location: `${other.url}/moved` }).end());
  for (const mode of ['auto', 'replay']) {
    const post = postThrough((await box.open(mode)).url, { ANTHROPIC_API_KEY: 'a-key-of-the-user' });
    await expect(post('anthropic', '/v1/messages', { model: 'm' })).rejects.toThrow('answered 307');
  }
  expect(other.seen).toEqual([]);
});
