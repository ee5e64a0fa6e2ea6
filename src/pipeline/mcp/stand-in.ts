import { RepriseError } from '../../core/error.js';
import { tryParse } from '../../core/json.js';
import type { Take } from '../../take/take.js';
import type { LinkEvents } from '../../upstream/mcp-link.js';
import type { Pipeline } from '../pipeline.js';
import { lineOutlet } from './call.js';
import { Connection } from './connection.js';
import { type Peer, SAID } from './said.js';

/** A take's end of the talk with a `reprise mcp`. */
export function openStandIn(pipeline: Pipeline, take: Take, route: string, say: (line: string) => void): Peer {
  let server: LinkEvents | undefined;
  const toClient = (line: string): void => say(SAID.client + line);
  const outlet = lineOutlet(toClient);
  const connection = new Connection(pipeline, take, {
    route,
    query: '',
    sendApart: toClient,
    connect(events) {
      server = events;
      return { send: ({ line }) => say(SAID.server + line), end: () => say(SAID.end), close() {} };
    },
    onClose: () => say(SAID.gone),
  });
  const fromClient = (line: string): void => {
    try {
      connection.receive(pipeline.reader.parse(Buffer.from(line)), line, outlet);
    } catch (error) {
      if (!(error instanceof RepriseError)) throw error;
      connection.refuse(outlet, error);
    }
  };
  return {
    hear(said) {
      const [kind, line] = [said[0], said.slice(1)];
      if (kind === SAID.client) fromClient(line);
      else if (kind === SAID.server) server?.onMessage(line);
      else if (kind === SAID.end) connection.end();
      else if (kind === SAID.gone) server?.onClose(line);
      else for (const secret of [tryParse(line)].flat()) take.redactor = take.redactor.knowing(String(secret));
    },
    close: () => connection.abort(),
  };
}
