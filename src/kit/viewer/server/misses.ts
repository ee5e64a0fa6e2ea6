import { causeText, remedies, situation } from '../../../diagnose/miss-text.js';
import type { Cause } from '../../../take/tally.js';
import type { MissCause } from '../api.js';

/** `recordAgain` is the command that would record. */
export function missCauseOf(cause: Cause, recordAgain: string, redact: (text: string) => string): MissCause {
  const { id: causeId, number, count, cassettes, reason, changeCount, nearest } = cause;
  const clean = (text: string | undefined): string | undefined => text && redact(text);
  const [, cassette, file, id] = /^(.+)\/([^/]+\.json)#(.+)$/s.exec(nearest?.key ?? '') ?? [];
  return {
    id: causeId,
    number,
    count,
    cassettes,
    reason,
    changeCount,
    cassette: redact(cause.cassette),
    target: redact(cause.target),
    situation: clean(situation(cause)),
    nearest: nearest && cassette && file ? { cassette, file, id, turn: nearest.turn } : undefined,
    changes: cause.changes.map(({ place, recorded, present }) => ({
      place: redact(place),
      recorded: clean(recorded),
      present: clean(present),
    })),
    remedies: remedies(cause, recordAgain).map(([label, action]) => ({ label, action: redact(action) })),
    text: redact(causeText(cause, recordAgain)),
  };
}
