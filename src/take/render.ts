import { isDeepStrictEqual } from 'node:util';
import type { Folders, Reply } from '../core/exchange.js';
import type { Bindings } from '../match/bindings.js';
import { Comparison, type Side } from '../match/comparison.js';
import type { Scan } from '../match/fingerprint.js';
import { knowsMachine, movedFolders } from '../match/shown.js';
import { WriteBack, withRpcId } from '../match/write-back.js';
import type { Redactor } from '../redact/redactor.js';
import { withoutChecksums } from '../wire/headers.js';
import type { Match } from './cursors.js';

const hasMoved = (recorded: Folders, present: Folders): boolean =>
  !!(recorded.root ?? recorded.cwd ?? recorded.home) && [...movedFolders(recorded, present)].some(([a, b]) => a !== b);

const hasDifferences = ({ values, folders, secrets }: Comparison): boolean =>
  secrets.size > 0 || [...values, ...folders].some(([recorded, present]) => recorded !== present);

/** The recorded reply as the present run would have got it. It is the stored object if nothing has to change. */
export function presentReply(
  { entry, comparison }: Match,
  asked: Side<Scan>,
  bindings: Bindings,
  redactor: Redactor,
): Reply {
  const { recording, world } = entry;
  let reply: Reply = recording.reply;
  if (
    bindings.hasChanges ||
    (comparison && hasDifferences(comparison)) ||
    (knowsMachine(recording.request) && hasMoved(world.folders, asked.world.folders))
  ) {
    const found = comparison ?? new Comparison(entry, asked, bindings);
    const { print } = found.recorded;
    if (!entry.writeBack || !isDeepStrictEqual(entry.writeBack.print.learned, print.learned))
      entry.writeBack = new WriteBack(recording, print);
    reply = entry.writeBack.apply(found, (placeholder) => redactor.reveal(placeholder));
  }
  // A channel has several kinds of ids, and puts them in as it sends each frame.
  if (!recording.channel) reply = withRpcId(reply, recording.request.body, asked.print.request.body);
  const headers = reply.frames === recording.reply.frames ? reply.headers : withoutChecksums(reply.headers);
  return headers === reply.headers ? reply : { ...reply, headers };
}
