import { LRUCache } from 'lru-cache';
import { detached } from '../core/text.js';

/** Enough for any test; it keeps the memory of a long-lived proxy level. */
const REMEMBERED = { maxSize: 20_000, sizeCalculation: (): number => 1 };
const MOST_SECRETS = 500;

/** One thing learned. Secrets are not among them: a placeholder means nothing to another process. */
export type Binding = [kind: 'value' | 'folder' | 'quotable', recorded: string, present: string];

/** What a take has learned about which present value stands for which recorded one. */
export class Bindings {
  #present?: LRUCache<string, string>;
  #recorded?: LRUCache<string, string>;
  #folders?: LRUCache<string, string>;
  #quotable?: LRUCache<string, true>;
  #secrets?: LRUCache<string, string>;
  /** False as long as every binding is of a value to itself. */
  hasChanges = false;
  /** Set while `reprise learn` finds out in which arguments the model passes a short id on. */
  mayTakeId?: (argument: string) => boolean;
  onBind?: (binding: Binding) => void;

  constructor(
    /** False for a placeholder that came from a replayed reply. */
    readonly hasSecret: (placeholder: string) => boolean = () => true,
    /** Whether a reply of this take has held the text. */
    readonly wasReplied: (text: string) => boolean = () => false,
  ) {}

  adopt([kind, recorded, present]: Binding): void {
    if (kind === 'folder') this.bindFolder(recorded, present);
    else this.bind(recorded, present);
    if (kind === 'quotable') this.markQuotable(recorded);
  }

  presentOf(recorded: string): string | undefined {
    return this.#present?.get(recorded);
  }

  recordedOf(present: string): string | undefined {
    return this.#recorded?.get(present);
  }

  folderOf(recorded: string): string | undefined {
    return this.#folders?.get(recorded);
  }

  bind(recorded: string, present: string): void {
    this.#present ??= new LRUCache(REMEMBERED);
    this.#recorded ??= new LRUCache(REMEMBERED);
    if (this.#present.get(recorded) === present) return;
    this.#present.set(detached(recorded), detached(present));
    this.#recorded.set(detached(present), detached(recorded));
    this.onBind?.(['value', recorded, present]);
    this.hasChanges ||= recorded !== present;
  }

  /** Recorded values that a rule has bound to others. Unlike UUIDs, they can be found in a reply only by knowing them. */
  quotable(): Iterable<string> {
    return this.#quotable?.keys() ?? [];
  }

  markQuotable(recorded: string): void {
    if (this.presentOf(recorded) === recorded) return;
    this.#quotable ??= new LRUCache(REMEMBERED);
    this.#quotable.set(detached(recorded), true);
    this.onBind?.(['quotable', recorded, this.presentOf(recorded) ?? recorded]);
  }

  /** The present placeholder for a recorded one. A reply may quote a secret that only an earlier request held. */
  secretOf(recorded: string): string | undefined {
    return this.#secrets?.get(recorded);
  }

  bindSecret(recorded: string, present: string): void {
    this.#secrets ??= new LRUCache({ max: MOST_SECRETS });
    if (this.#secrets.get(recorded) !== present) this.#secrets.set(detached(recorded), detached(present));
    this.hasChanges = true;
  }

  bindFolder(recorded: string, present: string): void {
    this.#folders ??= new LRUCache(REMEMBERED);
    if (this.#folders.get(recorded) !== present) this.#folders.set(detached(recorded), detached(present));
    this.onBind?.(['folder', recorded, present]);
    this.hasChanges ||= recorded !== present;
  }
}
