import { reprise } from './servers/reprise.mjs';

export const median = (values, by = Number) => values.toSorted((a, b) => by(a) - by(b))[values.length >> 1];

export const whole = (number) => Math.round(number).toLocaleString('en-US');

/** Takes turns, so that a busy moment on the machine hits all alike. Maps each key of `probes` to its probe's median. */
export async function interleave(rounds, probes, by = Number) {
  const samples = new Map([...probes.keys()].map((key) => [key, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [key, probe] of probes) samples.get(key).push(await probe());
  }
  return new Map([...samples].map(([key, values]) => [key, median(values, by)]));
}

/** A row of costs by server, and how many times Reprise's goes into that of the better peer. */
export function costCells(servers, costs, workload) {
  const cells = servers.map((server) => [server.title, server.cannot?.[workload] ?? whole(costs.get(server))]);
  const peers = [...costs].filter(([server]) => server.isPeer).map(([, cost]) => cost);
  if (servers.includes(reprise) && servers.some(({ isPeer }) => isPeer))
    cells.push([
      'Better peer ÷ Reprise',
      peers.length ? `${(Math.min(...peers) / costs.get(reprise)).toFixed(1)}x` : '',
    ]);
  return Object.fromEntries(cells);
}
