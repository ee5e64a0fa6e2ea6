import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { disjoint, type Edit, type Span } from '../core/edit.js';
import { findPlaceholders } from '../core/placeholder.js';
import { detached } from '../core/text.js';
import { unescaped } from './known.js';
import type { Found } from './shapes.js';

/** Leaves out what touches a placeholder, and joins secrets that overlap, so that no end of either is left. */
function freshIn(text: string, found: Found[]): Found[] {
  const done = findPlaceholders(text);
  let next = 0;
  const fresh = found
    .sort((a, b) => a.start - b.start || b.end - a.end)
    .filter(({ start, end }) => {
      while (next < done.length && (done[next] as Span).end <= start) next++;
      return end > start && end <= (done[next]?.start ?? end);
    });
  let open: Span | undefined;
  for (const span of fresh) {
    if (open && span.start < open.end) open.end = Math.max(open.end, span.end);
    else open = span;
  }
  return disjoint(fresh);
}

/** Gives each secret its placeholder. The suffix is random, because a digest of a weak secret could be cracked. */
export class Placeholders {
  readonly #bySecret = new LRUCache<string, string>({
    maxSize: 8 << 20,
    sizeCalculation: (_, secret) => secret.length + 100,
  });
  readonly #secrets = new LRUCache<string, string>({
    maxSize: 8 << 20,
    sizeCalculation: (secret) => secret.length + 100,
  });

  of(secret: string, kind: string, variable?: string): string {
    let placeholder = this.#bySecret.get(secret);
    if (!placeholder) {
      const named = variable && `REDACTED__${variable.match(/[A-Za-z0-9]+/g)?.join('_')}__`;
      placeholder =
        named && !this.#secrets.has(named) ? named : `REDACTED__${kind}_${randomBytes(4).toString('hex')}__`;
      const kept = detached(secret);
      this.#bySecret.set(kept, placeholder);
      this.#secrets.set(placeholder, kept);
    }
    return placeholder;
  }

  has(secret: string): boolean {
    return this.#bySecret.has(secret);
  }

  /** The edits that hide what has been found in a text. */
  edits(text: string, found: Found[]): Edit[] {
    if (!found.length) return [];
    return freshIn(text, found).map(({ start, end, kind, variable, secret }) => ({
      start,
      end,
      text: this.of(unescaped(text.slice(start, end), secret), kind, variable),
    }));
  }

  reveal(placeholder: string): string | undefined {
    return this.#secrets.get(placeholder);
  }
}
