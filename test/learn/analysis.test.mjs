// Records on one day, learns from a few passes, and replays on another machine and day with new draws.
import { expect, test } from 'vitest';
import { analyse } from '../../src/diagnose/learn/analysis.ts';
import { LenientLearner } from '../../src/diagnose/learn/lenient.ts';
import { CI, LINUX, visit } from '../match/machines.mjs';
import { ask, CHAT, chat, completion, sendJson, user } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { drawsFor } from './draws.mjs';
import { CHANGED, LEARNT_IF_CONFIRMED, LEARNT_UNASKED, NEVER_LEARNT } from './noise-cases.mjs';

const PASSES = 4;
const SEEDS = [1, 2];

/** A text is the result of a chat's tool. An object goes to Gemini, which takes it as JSON. */
function send({ proxy }, name, result) {
  const base = `/c/${name.replace(/\W+/g, '-')}`;
  if (typeof result === 'string') {
    const calls = [{ id: 'call_1', type: 'function', function: { name, arguments: '{}' } }];
    const answer = { role: 'tool', tool_call_id: 'call_1', content: result };
    return ask(proxy, chat([user('Go'), { role: 'assistant', tool_calls: calls }, answer]), { path: base + CHAT });
  }
  const contents = [
    { role: 'user', parts: [{ text: 'Go' }] },
    { role: 'model', parts: [{ functionCall: { name, args: {} } }] },
    { role: 'user', parts: [{ functionResponse: { name, response: result } }] },
  ];
  return ask(proxy, { contents }, { path: `${base}/gemini/v1beta/models/gemini-2.5-flash:generateContent` });
}

/** Records the cases, learns, and gives the findings and a way to replay. */
async function learnFrom(cases, seed, rules = []) {
  const box = await sandbox((_, response) => sendJson(response, completion('Done.')));
  const runOn = async (machine, mode, run, options) => {
    const here = { ...(await visit(box, mode, machine, options)), run, isFar: machine === CI };
    const draws = drawsFor(seed * 1000 + run);
    const results = Object.entries(cases).map(([name, row]) => [name, (row[0] ?? row)(draws, here), row[1]]);
    return { here, results };
  };
  const observations = [];
  for (let pass = 0; pass <= PASSES; pass++) {
    const time = new Date(Date.parse(LINUX.time) + pass * 3000).toISOString();
    const { here, results } = await runOn({ ...LINUX, time, temp: `/tmp/r${pass}` }, pass ? 'replay' : 'record', pass);
    if (pass)
      here.proxy.run.learnerFor = (cursors, world, rules) =>
        new LenientLearner(cursors, world, rules, (observation) => observations.push({ ...observation, pass }));
    for (const [name, result] of results) await send(here, name, result);
    expect(here.proxy.report().counts.missed).toBe(0);
  }
  const findings = analyse(observations, rules);
  const replay = (lessons, run = 6) => runOn(CI, 'replay', run, { rules: lessons.map(({ rule }) => rule) });
  return { ...findings, observations, replay };
}

const changedBy = (result, change) =>
  typeof result === 'string' ? result.replace(...change) : JSON.parse(JSON.stringify(result).replace(...change));

/** The cases in which the real change does not miss, or the noise alone does not replay. */
async function faultsOf({ here, results }, lessons) {
  const faults = {};
  for (const [name, result, change] of results) {
    const replies = [await send(here, name, changedBy(result, change)), await send(here, name, result)];
    const outcomes = replies.map(({ outcome }) => outcome).join();
    const rules = lessons.flatMap(({ rule }) => (rule.tool === name ? JSON.stringify(rule) : []));
    if (outcomes !== 'missed,replayed') faults[name] = { outcomes, rules, result, said: replies[1].text.slice(0, 400) };
  }
  return faults;
}

test.for(SEEDS)('noise is learnt without asking, and a real change beside it misses (seed %i)', async (seed) => {
  const { lessons, refusals, observations, replay } = await learnFrom(LEARNT_UNASKED, seed);
  expect(await faultsOf(await replay(lessons), lessons)).toEqual({});
  expect({ refusals, toConfirm: lessons.filter((each) => each.needsConfirming) }).toEqual({
    refusals: [],
    toConfirm: [],
  });
  const rules = lessons.map(({ rule }) => rule);
  expect(analyse(observations, rules).lessons).toEqual([]);
});

test('a plain number is learnt only once it is confirmed', async () => {
  const { lessons, replay } = await learnFrom(LEARNT_IF_CONFIRMED, 1);
  expect(lessons.filter(({ needsConfirming }) => !needsConfirming)).toEqual([]);
  expect(await faultsOf(await replay(lessons), lessons)).toEqual({});
});

test.for([
  ['words', NEVER_LEARNT],
  ['steady', CHANGED],
])('what differs as %s is refused, and misses even with everything confirmed', async ([why, cases]) => {
  const { lessons, refusals, replay } = await learnFrom(cases, 1);
  const refused = refusals.filter((each) => each.why === why).map(({ place }) => place.replace('result of ', ''));
  expect(new Set(refused)).toEqual(new Set(Object.keys(cases)));
  const { here, results } = await replay(lessons, 3);
  for (const [name, result] of results) expect((await send(here, name, result)).outcome, name).toBe('missed');
});

test('a form that a later draw does not fit is widened', async () => {
  const cases = { hash: (d, m) => `hash ${d.text(9)}${m.run === 2 ? '.' : 'x'}${d.text(9)} ok` };
  const { lessons } = await learnFrom(cases, 1, [{ tool: 'hash', template: 'hash {id} ', form: '19 of A-Za-z0-9' }]);
  expect(lessons.map(({ rule }) => rule.form)).toEqual(['19 of A-Za-z0-9_+/.-']);
});

test('an entry reads as a template, with its tool and the form of its value', async () => {
  const names = ['a commit', 'a duration beside a limit', 'a list beside a ranking', 'an id in a field'];
  const { lessons } = await learnFrom(Object.fromEntries(names.map((name) => [name, LEARNT_UNASKED[name]])), 1);
  expect(lessons.map(({ rule }) => rule)).toEqual([
    { tool: 'a list beside a ranking', template: '"tags":[{list}' },
    { tool: 'a commit', template: 'main {id}]', form: '7 of a-f0-9' },
    { tool: 'a duration beside a limit', template: 'took {duration},' },
    { tool: 'an id in a field', template: '"ch_{id}"', form: '24 of A-Za-z0-9_+/-' },
  ]);
});
