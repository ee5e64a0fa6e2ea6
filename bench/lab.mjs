import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { askAll } from './client.mjs';
import { ServerProcess } from './server-process.mjs';
import { WORKLOADS } from './workloads.mjs';

/** What the sections share: a scratch folder, the upstream, and each server's recordings of each workload. */
export class Lab {
  #root = realpathSync(mkdtempSync(path.join(tmpdir(), 'reprise-bench-')));
  #exchanges = new Map();
  #recorded = new Set();
  /** What the upstream answers, by tag. */
  #replies = new Map();
  #upstream;

  static async open() {
    const lab = new Lab();
    process.on('exit', () => rmSync(lab.#root, { recursive: true, force: true, maxRetries: 3 }));
    const server = createServer(async (request, response) => {
      const { messages } = await json(request);
      const { type, frames } = lab.#replies.get(messages.at(-1).content.split(' ')[0]);
      response.writeHead(200, { 'content-type': type }).end(frames.join(''));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    lab.#upstream = `http://127.0.0.1:${server.address().port}`;
    return lab;
  }

  /** A folder that lasts as long as the run. */
  folder(...names) {
    const folder = path.join(this.#root, ...names);
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  /**
   * Has the server record a workload, unless it has already. Gives the `exchanges` that replay should then give, and
   * `start()`, which starts a new process in replay mode.
   */
  async recorded(server, workload) {
    const dir = this.folder('recordings', workload, server.name);
    const before = this.folder('laptop', 'shop');
    const after = WORKLOADS[workload].isMoved ? this.folder('ci', 'work', 'checkout') : before;
    const recorded = this.#exchangesOf(workload, before);
    if (!this.#recorded.has(dir))
      await (server.record ? this.#record(server.record, server, dir, before, recorded) : server.keep(dir, recorded));
    this.#recorded.add(dir);
    const exchanges = this.#exchangesOf(workload, after).map((exchange, index) => {
      const { tag, content } = server.followsFolder ? exchange : recorded[server.hasOneReply ? 0 : index];
      return { body: exchange.body, cassette: exchange.cassette, tag, content };
    });
    const start = (command = server.replay) => ServerProcess.start((port) => command(port, dir), after);
    return { exchanges, start };
  }

  /** Has a new process record a workload into a new folder. Gives its CPU time, with that of saving at its end. */
  async recordingCpuMs(server, workload) {
    const cwd = this.folder('laptop', 'shop');
    const dir = mkdtempSync(path.join(this.folder('recordings'), 'once-'));
    return this.#record(
      server.recordOnce ?? server.record ?? server.relay,
      server,
      dir,
      cwd,
      this.#exchangesOf(workload, cwd),
    );
  }

  #exchangesOf(workload, folder) {
    const key = `${workload} ${folder}`;
    if (!this.#exchanges.has(key)) this.#exchanges.set(key, WORKLOADS[workload].exchanges(folder));
    return this.#exchanges.get(key);
  }

  async #record(command, server, dir, cwd, exchanges) {
    this.#replies = new Map(exchanges.map(({ tag, reply }) => [tag, reply]));
    const running = await ServerProcess.start((port) => command(port, dir, this.#upstream), cwd);
    await server.beginRecording?.(running.url, this.#upstream);
    await askAll(running.url + server.path, exchanges);
    await server.endRecording?.(running.url);
    return running.stop();
  }
}
