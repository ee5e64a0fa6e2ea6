import { assertToolCalled, assertToolResultSent } from '../../dist/assert.js';
import { ControlClient } from '../../dist/client.js';
import { post } from '../client.mjs';
import { interleave } from '../compare.mjs';
import { ServerProcess } from '../server-process.mjs';
import { reprise } from '../servers/reprise.mjs';

const ROWS = { '20 tests': 20, '2,000 tests': 2000 };

export const takes = {
  name: 'takes',
  title: 'Opening and closing a take through the typed client: ms on the clock',
  rows: Object.keys(ROWS),
  servers: [reprise],
  async measure(lab, row) {
    const probe = async () => {
      const proxy = await ServerProcess.start((port) => reprise.replay(port, 'cassettes'), lab.folder('takes'));
      const client = new ControlClient(proxy.url);
      const times = [];
      for (let number = 0; number <= ROWS[row]; number++) {
        const start = performance.now();
        const test = { file: 'shop.test.js', title: `case ${number}` };
        await (await client.open({ cassette: `shop/${test.title}`, test })).close('passed');
        times.push(performance.now() - start);
      }
      await proxy.stop();
      return { first: times.shift(), later: times.reduce((sum, ms) => sum + ms) / times.length };
    };
    const { first, later } = (await interleave(5, new Map([[row, probe]]), (times) => times.later)).get(row);
    return { 'The first': first.toFixed(0), 'Each later one': later.toFixed(2) };
  },
};

const TURNS = { '100 tool calls': 100, '1,000 tool calls': 1000 };

/** An agent that calls one tool in each turn, and sends its whole history again. */
async function callTools(take, turns) {
  const messages = [{ role: 'user', content: 'Count the stock.' }];
  const tools = [{ type: 'function', function: { name: 'count', parameters: { type: 'object' } } }];
  for (let turn = 0; turn < turns; turn++) {
    const { text } = await post(take.url + reprise.path, JSON.stringify({ model: 'gpt-5', tools, messages }));
    const { message } = JSON.parse(text).choices[0];
    messages.push(message, { role: 'tool', tool_call_id: message.tool_calls[0].id, content: `${turn} left` });
  }
}

export const assertions = {
  name: 'assertions',
  title: 'Assertions on one conversation: ms on the clock',
  rows: Object.keys(TURNS),
  servers: [reprise],
  async measure(lab, row) {
    const turns = TURNS[row];
    const proxy = await ServerProcess.start((port) => reprise.replay(port, 'cassettes'), lab.folder('takes'));
    const replies = Array.from({ length: turns }, (_, part) => ({
      toolCalls: [{ name: 'count', arguments: { part } }],
    }));
    const take = await new ControlClient(proxy.url).open({ cassette: 'stock', script: { rules: [{ replies }] } });
    await callTools(take, turns);
    const start = performance.now();
    const trajectory = await take.trajectory();
    const fetched = performance.now();
    for (let part = 0; part < turns - 1; part++) {
      assertToolCalled(trajectory, 'count', { with: { part }, times: 1 });
      assertToolResultSent(trajectory, 'count', `${part} left`);
    }
    const each = (performance.now() - fetched) / (2 * (turns - 1));
    await proxy.stop();
    return { 'Fetching the trajectory': (fetched - start).toFixed(0), 'One assertion': each.toFixed(2) };
  },
};
