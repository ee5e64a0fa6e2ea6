import { whole } from '../compare.mjs';
import { prepareLoad } from '../load.mjs';
import { reprise } from '../servers/reprise.mjs';

const STEPS = 4;
const STEP_SECONDS = 5;

export const memory = {
  name: 'memory',
  title: 'Reprise under lasting load: resident MB',
  // No two requests of `moved` are equal, so it fills every cache.
  rows: ['small', 'moved'],
  needs: ['wrk'],
  servers: [reprise],
  async measure(lab, workload) {
    const { exchanges, start } = await lab.recorded(reprise, workload);
    const running = await start();
    const load = await prepareLoad(running.url + reprise.path, exchanges, lab.folder('load', reprise.name));
    const cells = { Before: whole(running.residentMb()) };
    let requests = 0;
    for (let step = 1; step <= STEPS; step++) {
      requests += await load(STEP_SECONDS);
      cells[`${step * STEP_SECONDS} s`] = whole(running.residentMb());
    }
    await running.stop();
    return { ...cells, Requests: whole(requests) };
  },
};
