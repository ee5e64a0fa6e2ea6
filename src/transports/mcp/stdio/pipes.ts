import type { Environment } from '../../../core/exchange.js';
import { Latch } from '../../../core/latch.js';
import { printable } from '../../../core/text.js';
import { corkForTick } from '../../../wire/cork.js';
import { eachLine } from '../../../wire/lines.js';
import { LINE_KIND, type Peer } from './protocol.js';
import type { ServerProcess } from './server-process.js';
import { surroundingsOf } from './surroundings.js';

interface PipeSettings {
  command: string[];
  env: Environment;
  /** The longest line, in characters. */
  limit: number;
  /** Opens the talk with the take. `own` hears what the take says. */
  open(own: Peer): Promise<Peer>;
}

const NO_COMMAND = 'The MCP server cannot go live: reprise mcp was given no command. Put it after --.';

function toClient(line: string): void {
  corkForTick(process.stdout);
  process.stdout.write(`${line}\n`);
}

/** Sits between a client on stdin and stdout, a take, and the server if the take asks for it. Gives an exit code. */
export async function runPipes({ command, env, limit, open }: PipeSettings): Promise<number> {
  let server: Promise<ServerProcess> | undefined;
  const { open: finish, opened: finished } = new Latch<number>();
  const start = async (): Promise<ServerProcess> => {
    const { ServerProcess } = await import('./server-process.js');
    // Only the protocol may reach the client's end of stdout.
    const fromServer = (line: string): void =>
      /^\s*(?:\{|\[\s*\{)/.test(line)
        ? take.hear(LINE_KIND.server + line)
        : void process.stderr.write(`${printable(line)}\n`);
    return new ServerProcess(command, env, limit, fromServer, (why) => take.hear(LINE_KIND.gone + why));
  };
  const take: Peer = await open({
    hear(said) {
      const [kind, line] = [said[0], said.slice(1)];
      if (kind === LINE_KIND.client) toClient(line);
      else if (kind === LINE_KIND.gone) finish(0);
      else if (kind === LINE_KIND.end) void server?.then((each) => each.end());
      else if (!command.length) queueMicrotask(() => take.hear(LINE_KIND.gone + NO_COMMAND));
      else {
        server ??= start();
        void server.then((each) => each.write(line));
      }
    },
    close: () => finish(1),
  });
  take.hear(LINE_KIND.surroundings + JSON.stringify(surroundingsOf(command, env)));
  const onEnd = (error?: Error): void => {
    if (error) {
      process.stderr.write('reprise: A message from the client is larger than --max-body-mb. [body_too_large]\n');
      finish(1);
    } else take.hear(LINE_KIND.end);
  };
  eachLine(process.stdin, limit, (line) => take.hear(LINE_KIND.client + line), onEnd);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => finish(0));
  process.stdout.on('error', () => finish(0));

  const code = await finished;
  process.stdin.destroy();
  take.close();
  const running = await server;
  running?.stop();
  return (await running?.done) || code;
}
