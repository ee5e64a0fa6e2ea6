import { askAll } from './client.mjs';
import { costCells, interleave } from './compare.mjs';
import { aimock } from './servers/aimock.mjs';
import { bare } from './servers/bare.mjs';
import { reprise } from './servers/reprise.mjs';

/** A section whose every sample is a new process: it gets the exchanges that `pick` chooses, then `cost` is read. */
export const coldSection = ({ rounds, pick, cost, ...section }) => ({
  ...section,
  servers: [bare, aimock, reprise],
  async measure(lab, workload, servers) {
    const probes = new Map();
    for (const server of servers.filter(({ cannot }) => !cannot?.[workload])) {
      const { exchanges, start } = await lab.recorded(server, workload);
      probes.set(server, async () => {
        const running = await start(server.replayOnce);
        await askAll(running.url + server.path, pick(exchanges));
        const sample = cost(running);
        await running.stop();
        return sample;
      });
    }
    return costCells(servers, await interleave(rounds, probes), workload);
  },
});
