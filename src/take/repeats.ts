/** How a take treats a request that has had all its recorded replies, and what its past says about the present test. */
export interface RepeatPolicy {
  /**
   * True if the take is one pass of one test or command. Each recording then answers once, ids stay bound, and what is
   * unused at the end is worth a line. Otherwise a test may begin again at any time, and the replies start over.
   */
  isOnePass: boolean;
  /** Whether they also start over for a GET that could go live. It may be a poll, whose answer is meant to change. */
  repeatsPolls: boolean;
  /** How far back "now" reaches for a timestamp, if the take began before that. */
  longestTestMs: number;
}

/** A test, or the command of `reprise run`. */
export const ONE_PASS: RepeatPolicy = { isOnePass: true, repeatsPolls: false, longestTestMs: Number.POSITIVE_INFINITY };

/** A bare `serve`, which may be up for days and is never told that a test has ended. */
export const MANY_PASSES: RepeatPolicy = { isOnePass: false, repeatsPolls: false, longestTestMs: 30 * 60_000 };

/** The shared cassette, whose requests every test makes, as often as it likes. */
export const SHARED_BY_TESTS: RepeatPolicy = { ...MANY_PASSES, repeatsPolls: true };
