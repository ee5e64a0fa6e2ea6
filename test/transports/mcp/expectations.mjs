// What each scenario must give: the right outcomes directly, and the same ones recorded and replayed.
import { expect } from 'vitest';
import { EVERYTHING, MODERN, TASK } from './scenarios.mjs';
import { here, threeWays } from './three-ways.mjs';

const says = (words) => ({ content: expect.arrayContaining([{ type: 'text', text: expect.stringContaining(words) }]) });
const failures = (outcomes) =>
  Object.keys(outcomes).filter((label) => outcomes[label]?.error || outcomes[label]?.isError);

/** Without what server-everything makes up on each run: ids, times and a random log level. */
const steady = (outcomes) =>
  JSON.parse(
    JSON.stringify(outcomes)
      .replace(/[0-9a-f-]{32,36}/g, 'ID')
      .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z|\d+:\d\d:\d\d(\s[AP]M)?/g, 'TIME')
      .replace(/"level":"\w+","data":"\w+[- ]level[- ]message/g, '"level":"any","data":"message'),
  );

export async function expectEverything(sdk, transport, { withTask }) {
  const script = here('../../../node_modules/@modelcontextprotocol/server-everything/dist/index.js');
  const steps = withTask ? [...EVERYTHING, TASK] : EVERYTHING;
  const { direct, recorded, replayed } = await threeWays({ script, sdk, transport, steps });
  expect(failures(direct), JSON.stringify(failures(direct).map((label) => direct[label]))).toEqual([
    'bad arguments',
    'no such resource',
  ]);
  expect(direct).toMatchObject({
    echo: says('héllo "wörld"\n🌍'),
    progress: { seen: [1, 2, 3] },
    cancel: 'cancelled',
    'updates on': says('Started'),
    'updates off': says('Stopped'),
    'completion/complete': { completion: { values: ['Alice'] } },
    'trigger-sampling-request': says('Lisbon'),
    'trigger-elicitation-request': says('Ada'),
    roots: says('1 total'),
    'changed roots': says('2 total'),
    ...(withTask && { task: { result: says('python (snake)'), statuses: ['working', 'input_required', 'completed'] } }),
  });
  expect(steady(recorded)).toEqual(steady(direct));
  expect(replayed).toEqual(recorded);
}

export async function expectModern(sdk, transport) {
  const { direct, recorded, replayed } = await threeWays({
    script: here('modern-server.mjs'),
    sdk,
    transport,
    steps: MODERN,
  });
  expect(failures(direct), JSON.stringify(failures(direct).map((label) => direct[label]))).toEqual(['no such note']);
  expect(direct).toMatchObject({
    pages: ['prompt-1', 'prompt-2', 'prompt-3'],
    weather: says('Rain in Zürich.'),
    'plan-trip': says('Ada: Lisbon (file:///projects/first)'),
    progress: { seen: [1, 2, 3] },
    'old note': { contents: [{ text: 'Buy tea.' }] },
    listen: 'notes://today',
    'new note': { contents: [{ text: 'Buy milk.' }] },
    cancel: 'cancelled',
    'await-cancellation': says('The call was cancelled.'),
  });
  expect(recorded).toEqual(direct);
  expect(replayed).toEqual(direct);
}
