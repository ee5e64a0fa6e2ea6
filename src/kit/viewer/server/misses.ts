import { type LastMisses, readLastMisses } from '../../../app/last-misses.js';
import { RECORD_AGAIN } from '../../../app/summary.js';
import { messageOf } from '../../../core/error.js';
import { isMended } from '../../../diagnose/mended.js';
import { causeText, LEARN, remedies, situation } from '../../../diagnose/miss-text.js';
import { RunStore } from '../../../history/run-store.js';
import type { CassetteIndex } from '../../../take/cassette-index.js';
import type { MissedRequest } from '../../../take/miss.js';
import type { Run } from '../../../take/run.js';
import type { Cause } from '../../../take/tally.js';
import type { MissCause, Misses } from '../api.js';
import { type Endpoints, json, needed } from './reply.js';
import { runRowOf } from './runs.js';

/** What stands in a command for a secret. */
const HIDDEN = /…|REDACTED__/;

function remedyOf(label: string, action: string): MissCause['remedies'][number] {
  if (HIDDEN.test(action)) return { label: `${label} (put the hidden values back)`, action, isOutline: true };
  return { label, action, isOutline: action === RECORD_AGAIN || action === LEARN };
}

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
    remedies: remedies(cause, recordAgain).map(([label, action]) => remedyOf(label, redact(action))),
    text: redact(causeText(cause, recordAgain)),
  };
}

/** The ids of the causes for all of whose requests a recording has come. */
async function mendedAmong(run: Run, requests: Record<string, MissedRequest[]>): Promise<string[]> {
  const folders = new Set(Object.values(requests).flatMap((own) => own.map(({ folder }) => folder)));
  await Promise.all([...folders].map((folder) => run.store.sync(folder)));
  // No index is released, so that the page's next question reads only the files that have changed.
  const indexes = new Map<string, CassetteIndex>();
  const hasRecording = (request: MissedRequest): boolean => {
    const key = JSON.stringify([request.folder, request.rules]);
    const index = indexes.get(key) ?? run.index(request.folder, request.rules);
    indexes.set(key, index);
    return isMended(request, index);
  };
  return Object.entries(requests).flatMap(([id, own]) => (own.length && own.every(hasRecording) ? id : []));
}

async function keptCauses(run: Run, last: LastMisses): Promise<MissCause[]> {
  const { causes, accepted = [], requests = {}, recordAgain = RECORD_AGAIN } = last;
  // A run with another --dir has its recordings where this viewer does not look.
  const isHere = last.dir === run.store.dir;
  const mended = isHere ? await mendedAmong(run, requests) : [];
  return [...causes, ...accepted].map((cause) => ({
    ...missCauseOf(cause, recordAgain, (text) => run.redactor.text(text)),
    ...(!isHere && { nearest: undefined }),
    isMended: accepted.includes(cause) || mended.includes(cause.id),
  }));
}

export function missEndpoints(cwd: string, run: Run): Endpoints {
  const history = new RunStore(cwd);
  return {
    async misses() {
      const [lastRun] = history.summaries(1).map(runRowOf);
      const faults = [...history.faults];
      let last: LastMisses | undefined;
      try {
        last = readLastMisses(cwd);
      } catch (error) {
        faults.push(messageOf(error));
      }
      const causes = last ? await keptCauses(run, last) : [];
      const isOwn = causes.every(({ id, number }) => id === `${lastRun?.shortId}-${number}`);
      return json({
        source: isOwn ? 'last-run' : 'other-run',
        causes,
        lastRun: lastRun && { ...lastRun, command: run.redactor.text(lastRun.command) },
        faults: faults.map((fault) => run.redactor.text(fault)),
      } satisfies Misses);
    },

    /** For the proxy's own thread, not for the page. */
    mended: async (query) => json(await mendedAmong(run, JSON.parse(needed(query, 'requests')))),
  };
}
