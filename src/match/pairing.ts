import { hasLookupTool } from '../dialects/provider-tools.js';
import type { Bindings } from './bindings.js';
import { areBothNow } from './clock.js';
import type { Scan, Side } from './fingerprint.js';
import { folderPairs } from './folder-pairs.js';
import type { FolderPair } from './paths.js';

/** Which present value stands for which recorded one, between two requests. Values pair one to one. */
export class Pairing<Print extends Scan = Scan> {
  /** Recorded to present: ids, bound values and ports. */
  readonly values = new Map<string, string>();
  /** Recorded to present leading path segments. */
  readonly folders = new Map<string, string>();
  /** Paths that are the same on both sides, and so did not move with any folder. */
  readonly pinned = new Set<string>();
  /** Recorded to present placeholders. */
  readonly secrets = new Map<string, string>();
  /** Recorded ids that this take has bound to other values. Only a conversation that starts again may do that. */
  readonly rebinds: { recorded: string; earlier: string; present: string }[] = [];
  /** Values of any kind that the take already knows as something else. */
  conflicts = 0;
  /** Present values that are neither equal to the recorded ones nor bound to them yet. */
  readonly guesses: string[] = [];
  /** Recorded values that a rule calls ids. */
  readonly ruleBound = new Set<string>();
  /** Recorded values that are ports. */
  readonly ports = new Set<string>();
  hasMovedTime = false;
  /** The reverse of `values`. */
  readonly #recorded = new Map<string, string>();
  #folderPairs?: FolderPair[];
  #hasLookupTool?: boolean;

  constructor(
    readonly recorded: Side<Print>,
    readonly present: Side<Print>,
    readonly bindings: Bindings,
  ) {}

  get folderPairs(): FolderPair[] {
    this.#folderPairs ??= folderPairs(this.recorded, this.present);
    return this.#folderPairs;
  }

  get hasLookupTool(): boolean {
    this.#hasLookupTool ??= hasLookupTool(this.present.print.body);
    return this.#hasLookupTool;
  }

  /** What a recorded id is called in the take's bindings. */
  canonical(recorded: string): string {
    const { aliases } = this.recorded;
    return aliases && Object.hasOwn(aliases, recorded) ? (aliases[recorded] as string) : recorded;
  }

  /** Makes these pairs hold for the rest of the take. */
  commit(): void {
    for (const [recorded, present] of this.values) {
      const id = this.canonical(recorded);
      if (recorded !== present || this.bindings.presentOf(id) === undefined) this.bindings.bind(id, present);
    }
    for (const recorded of this.ruleBound) this.bindings.markQuotable(this.canonical(recorded));
    for (const [recorded, present] of this.secrets) this.bindings.bindSecret(recorded, present);
    for (const [recorded, present] of this.folders) this.bindings.bindFolder(recorded, present);
  }

  /** True if the two are equal or have been paired already. */
  isKnown(recorded: string, present: string): boolean {
    return (
      recorded === present ||
      this.values.get(recorded) === present ||
      this.bindings.recordedOf(present) === this.canonical(recorded)
    );
  }

  /** Pairs two values. False if either has another partner in this request or, for a pair that lasts, in the take. */
  bind(recorded: string, present: string, lastsFor: 'request' | 'take'): boolean {
    if (this.values.has(recorded) || this.#recorded.has(present)) return this.values.get(recorded) === present;
    const id = this.canonical(recorded);
    const owner = recorded !== present || lastsFor === 'take' ? this.bindings.recordedOf(present) : undefined;
    if (recorded !== present && owner !== id) {
      if (owner !== undefined && lastsFor === 'take') return false;
      const earlier = this.bindings.presentOf(id);
      if (earlier !== undefined && lastsFor === 'take') this.rebinds.push({ recorded, earlier, present });
      if (earlier !== undefined || owner !== undefined) this.conflicts++;
      this.guesses.push(present);
    }
    this.values.set(recorded, present);
    this.#recorded.set(present, recorded);
    return true;
  }

  /** `bind` for a value that cannot begin a new pair. */
  follow(recorded: string, present: string): boolean {
    return this.isKnown(recorded, present) && this.bind(recorded, present, 'request');
  }

  bindSecret(recorded: string, present: string): boolean {
    // A request may quote a replayed placeholder beside the real secret.
    if (recorded === present && !this.bindings.hasSecret(present)) return true;
    if (this.secrets.has(recorded)) return this.secrets.get(recorded) === present;
    if ((this.bindings.secretOf(recorded) ?? present) !== present) this.conflicts++;
    this.secrets.set(recorded, present);
    return true;
  }

  /** True if the times are equal, or if each is the present moment of its own run. */
  compareTimes(recorded: string, present: string): boolean {
    this.hasMovedTime ||= recorded !== present;
    return recorded === present || areBothNow(recorded, this.recorded.world, present, this.present.world);
  }
}
