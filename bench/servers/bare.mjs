import { writeFileSync } from 'node:fs';
import path from 'node:path';

/** The floor: it reads each request to its end, and gives the workload's first reply to all of them. */
export const bare = {
  name: 'bare',
  title: 'bare `node:http`',
  path: '/v1/chat/completions',
  hasOneReply: true,
  keep: (dir, [{ reply }]) => writeFileSync(path.join(dir, 'reply.json'), JSON.stringify(reply)),
  /** Passes the bytes on both ways, and keeps nothing. */
  relay: (port, _dir, upstream) => [process.execPath, path.join(import.meta.dirname, 'bare-relay.mjs'), port, upstream],
  replay: (port, dir) => [process.execPath, path.join(import.meta.dirname, 'bare-main.mjs'), port, dir],
};
