import { grouped } from '../../core/grouped.js';
import type { Side } from '../../match/comparison.js';
import type { Match } from '../../take/cursors.js';
import type { Entry } from '../../take/entry.js';
import type { Take } from '../../take/take.js';
import { isAlike, isHandshake } from './frames.js';

const predecessorOf = ({ recording }: Entry): string | undefined => recording.channel?.after?.[0];

/**
 * Where a socket stands among the recorded ones. Sockets that begin alike cannot be told apart at first, so it stands
 * at each recording that came after the same messages, until a message decides.
 */
export class SocketCursor {
  readonly #followers: Map<string | undefined, Entry[]>;
  /** The first is the one that was used. */
  #here: Entry[] = [];

  constructor(
    private readonly take: Take,
    readonly file: string,
  ) {
    this.#followers = grouped(take.index.entriesOf(file), predecessorOf);
  }

  /** The recordings that may come next. */
  get next(): Entry[] {
    return this.#here.flatMap((entry) => this.followersOf(entry));
  }

  followersOf({ recording }: Entry): Entry[] {
    return this.#followers.get(recording.id) ?? [];
  }

  /** All that was recorded after `entry` on its socket, up to those that `stops`. */
  below(entry: Entry, stops?: (entry: Entry) => boolean): Entry[] {
    const found = new Set([entry]);
    for (const each of found)
      for (const follower of this.followersOf(each)) if (!stops?.(follower)) found.add(follower);
    return [...found].slice(1);
  }

  forget(entries: readonly Entry[]): void {
    for (const entry of entries) {
      const before = predecessorOf(entry);
      this.#followers.set(before, this.#followers.get(before)?.filter((each) => each !== entry) ?? []);
    }
  }

  find(asked: Side): Match | undefined {
    const { cursors } = this.take;
    const { next } = this;
    const uses = ({ entry }: Match): number => cursors.usesOf(entry);
    const guesses = ({ comparison }: Match): number => comparison?.guesses.length ?? 0;
    const [best] = cursors
      .among(next, asked)
      .filter(({ entry }) => !cursors.isSpent(entry))
      .sort((a, b) => guesses(a) - guesses(b) || uses(a) - uses(b));
    return best ?? (next.length ? cursors.next(asked, (entry) => next.includes(entry)) : undefined);
  }

  /** Moves to `used`, and to each other next recording of the same message. If the client has had the reply of `used`, only to those with the same reply. */
  advance(asked: Side, used: Entry | undefined, hasReply: boolean): void {
    const isFirst = isHandshake(asked.print);
    const others = (isFirst ? (this.#followers.get(undefined) ?? []) : this.next).filter((entry) => entry !== used);
    const equals = this.take.cursors
      .among(others, asked)
      .map(({ entry }) => entry)
      .filter(({ recording }) => isFirst || !hasReply || (used && isAlike(recording.reply, used.recording.reply)));
    this.#here = used ? [used, ...equals] : equals;
  }
}
