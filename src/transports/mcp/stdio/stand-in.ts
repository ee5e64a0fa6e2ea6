import { messageOf, RepriseError } from '../../../core/error.js';
import { at, listAt, textAt, tryParse } from '../../../core/json.js';
import { isUnder } from '../../../match/paths.js';
import { CheckedScript } from '../../../script/script.js';
import type { Take } from '../../../take/take.js';
import type { Services } from '../../services.js';
import { lineOutlet } from '../client-message.js';
import { Connection } from '../connection.js';
import type { LinkEvents } from '../link.js';
import { serverOf } from '../order/mcp-server.js';
import type { Scripting } from '../scripting.js';
import { LINE_KIND, type Peer, type ServerSource } from './protocol.js';

/** The take's end of a connection to a `reprise mcp` process. */
export function openStandIn(
  services: Services,
  scripting: Scripting,
  take: Take,
  route: string,
  say: (line: string) => void,
): Peer {
  let server: LinkEvents | undefined;
  const toClient = (line: string): void => say(LINE_KIND.client + line);
  const outlet = lineOutlet(toClient);
  const folders = new Map<string, string>();
  let source: ServerSource | undefined;
  const connection = new Connection(services, scripting, take, {
    route,
    query: '',
    folders,
    source: () => source,
    sendApart: toClient,
    connect(events) {
      server = events;
      return { send: ({ line }) => say(LINE_KIND.server + line), end: () => say(LINE_KIND.end), close() {} };
    },
    onClose: () => say(LINE_KIND.gone),
  });
  const fromClient = (line: string): void => {
    try {
      connection.receive(services.reader.parse(Buffer.from(line)), line, outlet);
    } catch (error) {
      if (!(error instanceof RepriseError)) throw error;
      connection.refuse(outlet, error);
    }
  };
  const learn = (line: string): void => {
    const given = tryParse(line);
    for (const secret of listAt(given, 'secrets')) take.secrets.add(String(secret));
    const [entry, hash] = [textAt(given, 'source', 'entry'), textAt(given, 'source', 'hash')];
    if (entry && hash) source = { entry, hash };
    // Any other folder is the same on each run, or moves with the project.
    const isTemporary = (path: string): boolean =>
      !!take.run.folders.temp?.some((temp) => path !== temp && isUnder(path, temp));
    for (const [place, path] of Object.entries(at(given, 'folders') ?? {}))
      if (isTemporary(String(path))) folders.set(place, String(path));
  };
  const adopt = (line: string): void => {
    try {
      serverOf(take, route).adopt(new CheckedScript(tryParse(line) ?? null, `the script of reprise mcp ${route}`));
    } catch (error) {
      take.tally.error(messageOf(error));
      connection.abort();
    }
  };
  return {
    hear(said) {
      const [kind, line] = [said[0], said.slice(1)];
      if (kind === LINE_KIND.client) fromClient(line);
      else if (kind === LINE_KIND.server) server?.onMessage(line);
      else if (kind === LINE_KIND.end) connection.end();
      else if (kind === LINE_KIND.gone) server?.onClose(line);
      else if (kind === LINE_KIND.script) adopt(line);
      else learn(line);
    },
    close: () => connection.abort(),
  };
}
