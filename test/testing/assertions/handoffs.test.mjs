import { expect, test } from 'vitest';
import { assertFollowsHierarchy, assertHandedOff, matchers } from '../../../src/testing/assertions.ts';
import { system, user } from '../../support/chat.mjs';
import { called, openTake, result } from './takes.mjs';

expect.extend(matchers);

const HIERARCHY = { triage: ['Billing Agent', 'support'], 'Billing Agent': ['refunds'] };
const as = (name, messages) => [system(`You are ${name}.`), ...messages.filter(({ role }) => role !== 'system')];
const arrows = ({ handoffs }) => handoffs.map(({ from, to, kind }) => `${from} ${kind} ${to}`);

/** As the OpenAI Agents SDK does it: one history, and the instructions of whoever has it. */
async function transfers(targets, filter = (messages) => messages, ignored = []) {
  const { turn, trajectory } = await openTake();
  let [agent, messages] = ['triage', [user('Refund me')]];
  for (const target of targets) {
    messages = filter(
      await turn(
        as(agent, messages),
        [target, ...ignored].map((name) => [`transfer_to_${name}`, {}]),
      ),
    );
    agent = target;
  }
  await turn(as(agent, messages), 'Done');
  return trajectory();
}

test.for([
  ['whole', undefined],
  ['without its tool calls', (messages) => messages.slice(0, 2)],
])('the first transfer of a reply is followed when the history is passed on %s', async ([, filter]) => {
  const trajectory = await transfers(['billing_agent', 'refunds'], filter, ['support']);
  expect(arrows(trajectory)).toEqual(['null transfer billing_agent', 'billing_agent transfer refunds']);
  expect(trajectory).toFollowHierarchy(HIERARCHY);
  expect(trajectory).toHaveHandedOff(['Billing Agent', 'refunds']);
  expect(() => assertHandedOff(trajectory, ['support'])).toThrow('the first agent → billing_agent (transfer)');
});

test.for([
  [['legal'], [], 'triage → legal (transfer)  ✗ unknown target'],
  [['refunds'], [], 'triage → refunds (transfer)  ✗ not declared'],
  [['support', 'triage'], [], 'support → triage (transfer)  ✗ upward delegation; cycle support → triage → support'],
  [['support', 'triage', 'support'], [['support', 'triage']]],
  [
    ['support', 'billing_agent', 'support'],
    [
      ['support', 'Billing Agent'],
      ['Billing Agent', 'support'],
    ],
    '✗ cycle billing_agent → support → billing_agent',
  ],
])('hand-offs to %j with %j allowed', async ([targets, allow, fault]) => {
  const trajectory = await transfers(targets);
  if (fault) expect(() => assertFollowsHierarchy(trajectory, HIERARCHY, { allow })).toThrow(fault);
  else expect(trajectory).toFollowHierarchy(HIERARCHY, { allow });
});

test("ADK's agents are known by the name in their instructions", async () => {
  const { turn, trajectory } = await openTake();
  const name = (agent) => system(`Help.\n\nYou are an agent. Your internal name is "${agent}".`);
  await turn(
    [name('billing'), user('Hi')],
    ['support', 'refunds'].map((agent_name) => ['transfer_to_agent', { agent_name }]),
  );
  await turn([name('refunds'), user('Hi'), user('For context:')], [['transfer_to_agent', { agent_name: 'triage' }]]);
  const found = await trajectory();
  expect(arrows(found)).toEqual(['billing transfer refunds', 'refunds transfer triage']);
  expect(() => assertFollowsHierarchy(found, { triage: ['billing'], billing: ['refunds'] })).toThrow('upward');
});

test("the way back to LangGraph's supervisor is no upward delegation", async () => {
  const { turn, trajectory } = await openTake();
  let messages = [user('Hi')];
  for (const worker of ['support', 'billing_agent']) {
    messages = await turn(as('triage', messages), [[`transfer_to_${worker}`, {}]]);
    messages = await turn(as(worker, messages), `${worker} is done`);
    messages.push(called(worker, 'transfer_back_to_triage'), result(worker, 'Back'));
  }
  await turn(as('triage', messages), 'Done');
  const found = await trajectory();
  expect(arrows(found).slice(1, 4)).toEqual([
    'support return triage',
    expect.stringMatching(/ transfer billing_agent$/),
    'billing_agent return triage',
  ]);
  expect(found).toFollowHierarchy(HIERARCHY);
  expect(found).toHaveHandedOff(['support', 'billing_agent']);
});

test('transfers in one reply all count if each gets a request of its own', async () => {
  const { turn, trajectory } = await openTake();
  const workers = ['support', 'billing_agent'];
  const [, asked, reply, ...results] = await turn(
    as('triage', [user('Hi')]),
    workers.map((name) => [`transfer_to_${name}`, {}]),
  );
  for (const [index, worker] of workers.entries())
    await turn(as(worker, [asked, { ...reply, tool_calls: [reply.tool_calls[index]] }, results[index]]), 'Done');
  expect(await trajectory()).toHaveHandedOff(workers);
});

test.for([
  ["Claude Code's sub-agents", (agent, prompt) => ['Agent', { description: 'Go', prompt, subagent_type: agent }]],
  ['agents as tools', (agent, input) => [agent, { input }]],
  ['tools with names of their own', (agent, input) => [`ask_${agent}`, { input }]],
])('%s that run side by side are told apart by their tasks', async ([, call]) => {
  const { turn, trajectory } = await openTake();
  const tasks = [call('support', 'Check the last'), call('billing_agent', 'Check the last invoice')];
  const main = await turn(as('triage', [user('Hi')]), tasks);
  await turn(as('billing', [user('Check the last invoice')]), [call('refunds', 'Pay back nine euros')]);
  await turn(as('support', [user('Check the last')]), 'Page 4');
  await turn(main, [call('refunds', 'Pay it back at once')]);
  const tools = { ask_support: 'support', ask_billing_agent: 'Billing Agent', ask_refunds: 'refunds' };
  const found = await trajectory();
  expect(() => assertFollowsHierarchy(found, HIERARCHY, { tools })).toThrow(
    /billing.agent → refunds \(delegate\)\n {2}triage → refunds \(delegate\) {2}✗ not declared$/i,
  );
});

test('a hierarchy that cannot be right is an error', async () => {
  const trajectory = await transfers([]);
  expect(() => expect(trajectory).not.toFollowHierarchy({ a: ['b'], b: ['a'] })).toThrow('has a cycle: b → a → b');
  expect(() => expect(trajectory).not.toFollowHierarchy({ a: 'b' })).toThrow('Expected a hierarchy such as');
  expect(() => expect(trajectory).not.toFollowHierarchy(HIERARCHY, { root: 'x' })).toThrow('"x" is in the options');
});

test('an agent is found under the name that is left of it in ASCII, and other scripts stay apart', async () => {
  expect(await transfers(['Cr_dit__EU_'])).toHaveHandedOff(['Crédit (EU)']);
  expect(await transfers(['支付'])).not.toHaveHandedOff(['退款']);
});
