import { messageOf, RepriseError } from '../../../core/error.js';
import { at, listAt, tryParse } from '../../../core/json.js';
import { isUnder } from '../../../match/paths.js';
import { CheckedScript } from '../../../script/script.js';
import type { Take } from '../../../take/take.js';
import type { Services } from '../../services.js';
import { lineOutlet } from '../call.js';
import { Connection } from '../connection.js';
import type { LinkEvents } from '../link.js';
import { serverOf } from '../order/mcp-server.js';
import type { Scripting } from '../scripting.js';
import { type Peer, SAID } from './said.js';

/** A take's end of the talk with a `reprise mcp`. */
export function openStandIn(
  services: Services,
  scripting: Scripting,
  take: Take,
  route: string,
  say: (line: string) => void,
): Peer {
  let server: LinkEvents | undefined;
  const toClient = (line: string): void => say(SAID.client + line);
  const outlet = lineOutlet(toClient);
  const folders = new Map<string, string>();
  const connection = new Connection(services, scripting, take, {
    route,
    query: '',
    folders,
    sendApart: toClient,
    connect(events) {
      server = events;
      return { send: ({ line }) => say(SAID.server + line), end: () => say(SAID.end), close() {} };
    },
    onClose: () => say(SAID.gone),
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
    // Any other folder is the same on each run, or moves with the project.
    const isTemporary = (path: string): boolean =>
      !!take.studio.folders.temp?.some((temp) => path !== temp && isUnder(path, temp));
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
      if (kind === SAID.client) fromClient(line);
      else if (kind === SAID.server) server?.onMessage(line);
      else if (kind === SAID.end) connection.end();
      else if (kind === SAID.gone) server?.onClose(line);
      else if (kind === SAID.script) adopt(line);
      else learn(line);
    },
    close: () => connection.abort(),
  };
}
