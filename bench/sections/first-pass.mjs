import { coldSection } from '../cold.mjs';

export const firstPass = coldSection({
  name: 'first-pass',
  title: 'A cold start and every request once: server CPU, ms in all',
  rows: ['small', 'stream', 'agent', 'huge', 'moved', 'conversation'],
  rounds: 3,
  pick: (exchanges) => exchanges,
  cost: (running) => running.cpuMs(),
});
