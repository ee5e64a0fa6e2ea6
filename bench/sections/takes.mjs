import { ControlClient } from '../../dist/client.js';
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
