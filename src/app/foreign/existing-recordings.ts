import { digest } from '../../core/digest.js';
import type { Reply, Request } from '../../core/exchange.js';
import { grouped } from '../../core/grouped.js';
import { type Json, mapStrings, sortedKeys } from '../../core/json.js';
import { PLACEHOLDER } from '../../core/placeholder.js';
import type { Fingerprint } from '../../match/fingerprint.js';
import type { Entry } from '../../take/entry.js';
import type { Take } from '../../take/take.js';

/** Placeholders have a random part, which differs from one import to the next. */
function keyOf(value: Request | Reply): string {
  const alike = mapStrings(value as unknown as Json, (text) => text.replace(PLACEHOLDER, 'REDACTED__'));
  return digest(JSON.stringify(sortedKeys(alike)));
}

/**
 * The recordings that a cassette had before an import, to skip duplicates. Each matches at most one imported exchange.
 */
export class ExistingRecordings {
  /** Unclaimed recordings by shape, request and reply, the last first. */
  readonly #byShape = new Map<string, Map<string, Map<string, Entry[]>>>();

  constructor(private readonly take: Take) {}

  /** `same` if an unclaimed recording has this request and reply, `other` if it has the request with another reply. */
  claim(print: Fingerprint, reply: Reply): 'same' | 'other' | undefined {
    const requests = this.#alike(print);
    const replies = requests.size ? requests.get(keyOf(print.request)) : undefined;
    if (!replies?.size) return undefined;
    const key = this.#replyKey(reply, print.request);
    const entry = replies.get(key)?.pop();
    if (!entry) return 'other';
    if (!replies.get(key)?.length) replies.delete(key);
    this.take.cursors.use({ entry });
    return 'same';
  }

  #alike(print: Fingerprint): Map<string, Map<string, Entry[]>> {
    let requests = this.#byShape.get(print.shape);
    if (!requests) {
      const replyKey = (entry: Entry): string => this.#replyKey(entry.recording.reply, entry.print.request);
      const groups = grouped(this.take.index.alike(print).toReversed(), (entry) => keyOf(entry.print.request));
      requests = new Map([...groups].map(([key, entries]) => [key, grouped(entries, replyKey)]));
      this.#byShape.set(print.shape, requests);
    }
    return requests;
  }

  #replyKey(reply: Reply, request: Request): string {
    return keyOf({ ...this.take.redactor.reply(reply, request), times: [] });
  }
}
