import { coldSection } from '../cold.mjs';
import { costCells, interleave } from '../compare.mjs';

export const firstPass = coldSection({
  name: 'first-pass',
  title: 'A new process, another folder, and every request once: server CPU, ms in all',
  rows: ['suite', '120-turns', 'screenshots', 'unrelated'],
  rounds: 5,
  pick: (exchanges) => exchanges,
  cost: (running) => running.cpuMs(),
});

export const firstRecording = {
  name: 'first-recording',
  title: 'A new process that records every request, to its exit: server CPU, ms in all',
  rows: ['suite', '120-turns'],
  servers: firstPass.servers,
  async measure(lab, workload, servers) {
    const probes = new Map(servers.map((server) => [server, () => lab.recordingCpuMs(server, workload)]));
    return costCells(servers, await interleave(3, probes), workload);
  },
};

export const large = coldSection({
  name: 'large',
  title: 'The same at ten times the usual size: server CPU, ms in all',
  rows: ['100k-recordings', '1000-turns', '30mb-request', '50k-events'],
  rounds: 1,
  pick: (exchanges) => exchanges,
  cost: (running) => running.cpuMs(),
});
