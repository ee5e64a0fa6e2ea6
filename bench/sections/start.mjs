import { coldSection } from '../cold.mjs';

export const start = coldSection({
  name: 'start',
  title: 'From spawn to the first answer: ms on the clock',
  rows: ['small', 'many'],
  rounds: 7,
  pick: (exchanges) => [exchanges[exchanges.length >> 1]],
  cost: (running) => performance.now() - running.spawnedAt,
});
