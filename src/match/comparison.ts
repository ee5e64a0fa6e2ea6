import type { Scan, Side } from './fingerprint.js';
import { Pairing } from './pairing.js';
import { SLOT_KINDS } from './slot-kinds.js';
import type { Slot } from './slots.js';
import { type TimeConflict, timeConflict } from './time-relations.js';

export type { Side };

/** Decides whether each difference between a recorded and a present request is within its limit. */
export class Comparison<Print extends Scan = Scan> extends Pairing<Print> {
  /** The two requests must have the same shape. */
  all(): boolean {
    const [then, now] = [this.recorded.print, this.present.print];
    if (then.order !== now.order && !this.recorded.hasSortedKeys) return false;
    return (
      then.pieces.every(({ slots }, index) => this.slots(slots, now.pieces[index]?.slots ?? [])) && !this.timeConflict()
    );
  }

  /** Once the slots of two requests of one shape have been compared. */
  timeConflict(): TimeConflict | undefined {
    return this.hasMovedTime ? timeConflict(this.recorded, this.present, this.bindings.wasReplied) : undefined;
  }

  slots(recorded: readonly Slot[], present: readonly Slot[]): boolean {
    return (
      recorded.length === present.length && recorded.every((slot, index) => this.slot(slot, present[index] as Slot))
    );
  }

  slot(recorded: Slot, present: Slot): boolean {
    return recorded.kind === present.kind && SLOT_KINDS[recorded.kind].compare(recorded, present, this);
  }
}
