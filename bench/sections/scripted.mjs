import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { ServerProcess } from '../server-process.mjs';
import { aimock } from '../servers/aimock.mjs';
import { reprise } from '../servers/reprise.mjs';
import { WORKLOADS } from '../workloads.mjs';
import { replay } from './replay.mjs';

export const scripted = {
  ...replay,
  name: 'scripted',
  title: 'Scripted replies under load, with a rule for each of 200 questions: server CPU, µs a request',
  rows: ['small', 'stream', 'agent', 'moved'],
  servers: [aimock, reprise],
  setUp(lab, server, workload) {
    const exchanges = WORKLOADS[workload].exchanges(lab.folder('laptop', 'shop'));
    const folder = lab.folder('scripts', workload, server.name);
    const file = path.join(folder, 'script.json');
    writeFileSync(file, JSON.stringify(server.scriptOf(exchanges)));
    return { exchanges, start: () => ServerProcess.start((port) => server.perform(port, file), folder) };
  },
};
