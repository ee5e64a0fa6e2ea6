import { digest } from '../../core/digest.js';
import { type Reply, type Request, targetOf } from '../../core/exchange.js';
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

  /** Unclaimed imports whose request has been changed since, by URL and reply. */
  readonly #adopted: Map<string, Entry[]>;

  constructor(private readonly take: Take) {
    const adopted = take.index.entries().filter(({ recording }) => recording.imported && recording.acceptedAt);
    this.#adopted = grouped(adopted, ({ recording }) => this.#adoptedKey(recording.request, recording.reply));
  }

  /** `same` if an unclaimed recording has this request and reply, `other` if it has the request with another reply. */
  claim(print: Fingerprint, reply: Reply): 'same' | 'other' | undefined {
    const found = this.#claimEqual(print, reply);
    if (found === 'same' || !this.#adopted.size) return found;
    return this.#adopted.get(this.#adoptedKey(print.request, reply))?.pop() ? 'same' : found;
  }

  #adoptedKey(request: Request, reply: Reply): string {
    return `${targetOf(request)} ${this.#replyKey(reply, request)}`;
  }

  #claimEqual(print: Fingerprint, reply: Reply): 'same' | 'other' | undefined {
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
