import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { messageOf, RepriseError } from '../../../core/error.js';
import { textAt, tryParse } from '../../../core/json.js';
import { eachLine } from '../../../wire/lines.js';
import { LINE_KIND, type Peer } from './protocol.js';

/** Joins the take at `base`. If that cannot be reached, nothing is started: the take may be one that must not go live. */
export async function joinTake(base: string, route: string, own: Peer): Promise<Peer> {
  const outgoing = request(`${base}/mcp/${route}/stdio`, {
    method: 'POST',
    agent: false,
    headers: { 'content-type': 'text/plain' },
  });
  outgoing.setNoDelay(true);
  outgoing.flushHeaders();
  const refuse = (why: string): never => {
    throw new RepriseError('upstream_failed', `The MCP stand-in cannot join its take at ${base}: ${why}`);
  };
  const [reply] = (await once(outgoing, 'response').catch((error) =>
    refuse(`${messageOf(error)}. The run or test that started it has probably ended.`),
  )) as [IncomingMessage];
  if (reply.statusCode !== 200)
    refuse(textAt(tryParse(await readText(reply)), 'error', 'message') ?? `status ${reply.statusCode}.`);
  outgoing.on('error', () => {});
  let isOver = false;
  const hear = (line: string): void => {
    isOver ||= line === LINE_KIND.gone;
    own.hear(line);
  };
  eachLine(reply, Number.POSITIVE_INFINITY, hear, () => {
    if (isOver) return;
    process.stderr.write(
      `reprise: The MCP stand-in has lost its take at ${base}: the proxy has gone. [upstream_failed]\n`,
    );
    own.close();
  });
  return {
    hear: (line) => void (outgoing.writableEnded || outgoing.write(`${line}\n`)),
    close: () => void outgoing.end(),
  };
}
