import { MCP, type Recording, targetOf } from '../core/exchange.js';
import { addTo } from '../core/grouped.js';
import { isRepeatable, kindOfMessage } from '../dialects/mcp.js';

/** Recordings with the same key are a poll's repeats, or the answers to one recording's questions. */
const groupOf = ({ request, channel }: Recording): string | undefined =>
  request.method === 'GET' ? targetOf(request) : channel?.answers;

/** Adds to `kept` the other recordings of the file that are needed to replay those in it. */
export function keepSupport(recordings: readonly Recording[], kept: Set<Recording>): void {
  if (!kept.size) return;
  const byId = new Map(recordings.map((recording) => [recording.id, recording]));
  const groups = new Map<string | undefined, Recording[]>();
  for (const recording of recordings) {
    const { request, channel } = recording;
    const group = groupOf(recording);
    if (group) addTo(groups, group, recording);
    // Whether a client sends a notification, a ping or one more poll is a matter of timing.
    const isAside = kindOfMessage(request.body) === 'neutral' || isRepeatable(request.body);
    if (request.method === MCP && !channel?.answers && isAside) kept.add(recording);
  }
  for (const recording of kept) {
    const { id, channel, request } = recording;
    const named = [channel?.after, channel?.during, channel?.since, channel?.branch, channel?.answers].flat();
    for (const other of named.flatMap((each) => byId.get(each ?? '') ?? [])) kept.add(other);
    const group = request.method === 'GET' ? groupOf(recording) : id;
    for (const other of groups.get(group) ?? []) kept.add(other);
    groups.delete(group);
  }
}
