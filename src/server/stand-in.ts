import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Take } from '../take/take.js';
import type { Pipeline } from '../transports/http/pipeline.js';
import { SAID } from '../transports/mcp/said.js';
import { openStandIn } from '../transports/mcp/stand-in.js';
import { eachLine } from '../wire/lines.js';

/** Lets a `reprise mcp` join a take. Both bodies of its one POST stay open for as long as it runs. */
export function serveStandIn(
  pipeline: Pipeline,
  take: Take,
  route: string,
  request: IncomingMessage,
  response: ServerResponse,
): void {
  response.writeHead(200, { 'content-type': 'text/plain', 'x-reprise': 'ok' }).flushHeaders();
  const peer = openStandIn(pipeline, take, route, (line) => {
    if (response.writableEnded) return;
    if (line === SAID.gone) response.end(`${line}\n`);
    else response.write(`${line}\n`);
  });
  eachLine(request, pipeline.settings.maxBodyBytes, peer.hear, (error) => {
    if (error) take.tally.error(`A message to or from the MCP server ${route} is larger than --max-body-mb.`);
    peer.close();
  });
}
