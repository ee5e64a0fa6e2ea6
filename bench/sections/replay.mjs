import { costCells, interleave } from '../compare.mjs';
import { prepareLoad } from '../load.mjs';

const ROUNDS = 3;
const ROUND_SECONDS = 1;
const WARM_UP_SECONDS = 2;

export const replay = {
  name: 'replay',
  title: 'Replay under load: server CPU, µs a request',
  rows: ['small', 'stream', 'agent', 'huge', 'many', 'moved'],
  needs: ['wrk'],
  setUp: (lab, server, workload) => lab.recorded(server, workload),
  async measure(lab, workload, servers) {
    const probes = new Map();
    const started = [];
    for (const server of servers.filter(({ cannot }) => !cannot?.[workload])) {
      const { exchanges, start } = await this.setUp(lab, server, workload);
      const running = await start();
      started.push(running);
      const load = await prepareLoad(running.url + server.path, exchanges, lab.folder('load', server.name));
      await load(server.warmUpSeconds ?? WARM_UP_SECONDS);
      probes.set(server, async () => {
        const before = running.cpuMs();
        const answers = await load(ROUND_SECONDS);
        return ((running.cpuMs() - before) * 1000) / answers;
      });
    }
    const costs = await interleave(ROUNDS, probes);
    await Promise.all(started.map((running) => running.stop()));
    return costCells(servers, costs, workload);
  },
};
