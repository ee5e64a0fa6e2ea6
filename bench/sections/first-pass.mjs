import { coldSection } from '../cold.mjs';

export const firstPass = coldSection({
  name: 'first-pass',
  title: 'A cold start and every request once: server CPU, ms in all',
  rows: ['small', 'stream', 'agent', 'huge', 'moved', 'conversation'],
  rounds: 3,
  pick: (exchanges) => exchanges,
  cost: (running) => running.cpuMs(),
});

export const large = coldSection({
  name: 'large',
  title: 'The same at ten times the usual size: server CPU, ms in all',
  rows: ['100k-recordings', '1000-turns', '30mb-request', '50k-events'],
  rounds: 1,
  pick: (exchanges) => exchanges,
  cost: (running) => running.cpuMs(),
});
