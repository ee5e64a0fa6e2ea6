import type { IncomingMessage } from 'node:http';
import type { Take } from '../../../take/take.js';
import { eachLine } from '../../../wire/lines.js';
import type { ReplySink } from '../../../wire/reply-sink.js';
import type { Services } from '../../services.js';
import type { Scripting } from '../scripting.js';
import { LINE_KIND } from '../stdio/protocol.js';
import { openStandIn } from '../stdio/stand-in.js';

/** Lets a `reprise mcp` join a take. Both bodies of its one POST stay open for as long as it runs. */
export function serveStandIn(
  services: Services,
  scripting: Scripting,
  take: Take,
  route: string,
  request: IncomingMessage,
  response: ReplySink,
): void {
  response.writeHead(200, { 'content-type': 'text/plain', 'x-reprise': 'ok' }).flushHeaders();
  const peer = openStandIn(services, scripting, take, route, (line) => {
    if (response.writableEnded) return;
    if (line === LINE_KIND.gone) response.end(`${line}\n`);
    else response.write(`${line}\n`);
  });
  eachLine(request, services.settings.maxBodyBytes, peer.hear, (error) => {
    if (error) take.tally.error(`A message to or from the MCP server ${route} is larger than --max-body-mb.`);
    peer.close();
  });
}
