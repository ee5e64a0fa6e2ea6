import type { Request, World } from '../core/exchange.js';
import { isSame, listAt } from '../core/json.js';
import { Memo } from '../core/memo.js';
import { dialectOf, isGeneration } from '../dialects/choose.js';
import type { Dialect } from '../dialects/dialect.js';
import { conversationOf, previousAnswerOf } from '../dialects/kept-state.js';
import { Comparison } from '../match/comparison.js';
import { bearsOn } from '../match/equal-text.js';
import type { Fingerprint } from '../match/fingerprint.js';
import { fileNameOf, openingBody } from '../match/opening.js';
import type { Match } from './cursors.js';
import type { Entry } from './entry.js';
import type { Take } from './take.js';

/** With more recordings than these, looking the request up by its fingerprint is quicker than comparing it with each. */
const MOST = { likely: 2000, ofOneLength: 8 };

const lengthOf = ({ body }: Request, { fields }: Dialect): number =>
  fields.messages.reduce((count, field) => count + listAt(body, field).length, 0);

const hasSameTarget = (a: Request, b: Request): boolean =>
  a.form === b.form &&
  a.path === b.path &&
  a.route === b.route &&
  a.method === b.method &&
  a.query === b.query &&
  isSame(a.headers, b.headers);

/** The name of a conversation's file by its question, which every later turn sends again. */
const fileNames = new Memo<string>();

/** Only a guess: the name may be another if the opening holds a secret, or if another model gets the same question. */
function fileOf({ index, run }: Take, request: Request, dialect: Dialect, world: World): string | undefined {
  const opening = openingBody(request.body, dialect);
  if (!opening?.last) return undefined;
  const print = (): Fingerprint => index.fingerprinter.of({ ...request, body: opening.body }, run.unusual, dialect);
  return fileNames.get(opening.last, () => fileNameOf(print(), world));
}

function compare(take: Take, entry: Entry, request: Request, dialect: Dialect, world: World): Comparison | undefined {
  const recorded = entry.recording.request;
  if (!hasSameTarget(recorded, request) || dialectOf(recorded) !== dialect) return undefined;
  const walker = take.index.fingerprinter.walker(dialect);
  const found = walker.compare({ request: recorded, unusual: entry.unusual }, { request, unusual: take.run.unusual });
  if (!found) return undefined;
  const [then, now] = found.scans;
  const recordedSide = { print: then, world: entry.world, aliases: entry.aliases };
  const comparison = new Comparison(recordedSide, { print: now, world }, take.bindings);
  const matches = comparison.all() && take.cursors.allowsRebinds(entry, comparison);
  return matches && !bearsOn(found.equal, comparison) ? comparison : undefined;
}

/**
 * The recording of a model call, found by comparing the two, with no scan of their equal text. Undefined unless just
 * one recording fits. The request is then redacted and scanned whole, and `Cursors` decides.
 *
 * `request` is not redacted. It need not be: a secret in it would differ from the recording's placeholder.
 */
export function compareFirst(take: Take, request: Request, world: World): Required<Match> | undefined {
  const { index, cursors } = take;
  const dialect = dialectOf(request);
  if (request.form !== 'json' || !isGeneration(dialect) || cursors.learner?.instead) return undefined;
  // These depend on more than the request, and a shared store is told each bound value, which must be redacted.
  if (conversationOf(request) || previousAnswerOf(request) || take.run.store.isShared) return undefined;

  const likely = index.likely(() => fileOf(take, request, dialect, world));
  if (likely.length > MOST.likely) return undefined;
  const length = lengthOf(request, dialect);
  const candidates = likely.filter(
    (entry) => lengthOf(entry.recording.request, dialect) === length && !cursors.isSpent(entry),
  );
  // Of several that may answer again, `Cursors` knows whose turn it is.
  const most = candidates.some((entry) => cursors.usesOf(entry)) ? 1 : MOST.ofOneLength;
  if (candidates.length > most) return undefined;
  const [match, rival] = candidates.flatMap((entry) => {
    const comparison = compare(take, entry, request, dialect, world);
    return comparison ? { entry, comparison } : [];
  });
  return match && !rival && index.isCurrent(match.entry) ? match : undefined;
}
