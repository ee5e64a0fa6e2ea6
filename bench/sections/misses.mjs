import { post } from '../client.mjs';
import { whole } from '../compare.mjs';
import { chats, writeCassettes } from '../projects.mjs';
import { ServerProcess } from '../server-process.mjs';
import { reprise } from '../servers/reprise.mjs';
import { BenchError } from '../setup.mjs';

const COUNTS = { '1,000 misses': 1000, '10,000 misses': 10_000 };
/** Which message is changed. */
const CHANGES = { 'The system prompt changed': 0, 'Every question changed': 1 };

export const misses = {
  name: 'misses',
  title: 'Every request of one cassette misses: server CPU, µs a miss',
  rows: Object.keys(COUNTS),
  servers: [reprise],
  async measure(lab, row) {
    const dir = lab.folder('misses', row);
    const trajectories = chats(COUNTS[row], 1)();
    writeCassettes(dir, trajectories);
    const cells = {};
    for (const [title, place] of Object.entries(CHANGES)) {
      const running = await ServerProcess.start((port) => reprise.replay(port, dir), dir);
      for (const [cassette, [{ request }]] of trajectories) {
        const body = structuredClone(request.body);
        body.messages[place].content += ' Be brief.';
        const { status, text } = await post(`${running.url}/c/${cassette}${reprise.path}`, JSON.stringify(body));
        if (status !== 400 || !text.includes('Be brief')) throw new BenchError(`This is not the right miss: ${text}`);
      }
      cells[title] = whole((running.cpuMs() * 1000) / trajectories.length);
      await running.stop();
    }
    return cells;
  },
};
