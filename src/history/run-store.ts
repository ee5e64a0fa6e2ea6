import { randomBytes } from 'node:crypto';
import { readdirSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { LowSync } from 'lowdb';
import { DataFileSync } from 'lowdb/node';
import { messageOf, RepriseError } from '../core/error.js';
import { ifPresent, shown, stampOf } from '../core/files.js';
import { HOST, isRunning } from '../core/processes.js';
import { retryRenameSync } from '../core/rename-retry.js';
import { oneLine } from '../core/text.js';
import { schemaFault } from '../core/validate.js';
import { checkFormat, NewerFormat } from '../store/cassette/format.js';
import { RUN_FORMAT, type RunHead, type RunRecord } from './run-record.js';
import { type RunSummary, summaryOf } from './run-summary.js';
import { makeStateFolder, stateFolder } from './state-folder.js';

const MOST_KEPT = 100;
/** A living run writes its document well within this time. */
const ABANDONED_AFTER_MS = 60_000;
const LONGEST_CLOSING_MS = 20_000;
const NAME = /^(\d{8}-\d{9}-[0-9a-f]{6})\.json$/;

export const newRunId = (start: number, tag = randomBytes(3).toString('hex')): string =>
  `${new Date(start)
    .toISOString()
    .replace(/[-:.Z]/g, '')
    .replace('T', '-')}-${tag}`;

/** The end of an id, which is enough to name a run. */
export const shortId = ({ id }: RunHead): string => id.slice(-6);

/** An earlier release stored the advice `reprise accept 1`, which would now name a cause of a later run. */
function withCauseIds(run: RunRecord): RunRecord {
  for (const cause of run.causes) {
    cause.id ??= `${shortId(run)}-${cause.number}`;
    cause.text = cause.text.replace(/(?<=reprise accept )\d+$/, cause.id);
  }
  return run;
}

function isClosing(run: RunRecord | undefined): boolean {
  if (run?.status !== 'running') return false;
  const { host, runner } = run.process;
  return host === HOST && !!runner && !isRunning(runner);
}

/** The runs of a project. lowdb has no lock, so only a run's own process ever writes its document. */
export class RunStore {
  readonly #folder: string;
  #summaries = new Map<string, { stamp: string; summary: RunSummary }>();
  /** An error for each document that a listing had to leave out. `summaries` clears it. */
  readonly faults = new Set<string>();

  constructor(private readonly cwd: string) {
    this.#folder = path.join(stateFolder(cwd), 'runs');
  }

  write(run: RunRecord): void {
    makeStateFolder(this.cwd, 'runs');
    try {
      retryRenameSync(() => new LowSync(this.#document(run.id), run).write());
    } finally {
      this.#deleteScratch(run.id);
    }
  }

  /** Newest first. */
  list(most?: number): RunRecord[] {
    return [...this.each(most)];
  }

  /** As `list`, but reads lazily: the runs of a large suite may not fit in memory together. */
  each(most?: number): Generator<RunRecord> {
    return this.#newest(most, (id) => this.#read(id));
  }

  /** As `list`. A run that has ended is read again only if its document changes. */
  summaries(most?: number): RunSummary[] {
    const known = this.#summaries;
    this.#summaries = new Map();
    this.faults.clear();
    const summarise = (id: string): RunSummary | undefined => {
      const stamp = stampOf(statSync(this.#file(id), { throwIfNoEntry: false }));
      const kept = known.get(id);
      const run = kept?.stamp === stamp ? undefined : this.#read(id);
      const summary = kept?.stamp === stamp ? kept.summary : run && summaryOf(run);
      if (summary && summary.head.status !== 'running') this.#summaries.set(id, { stamp, summary });
      return summary;
    };
    return [...this.#newest(most, summarise)];
  }

  /** `name` is an id or its end, `latest`, or `latest~N` for the Nth run before that. */
  find(name: string): RunRecord {
    const back = /^latest(?:~(\d+))?$/.exec(name);
    const place = Number(back?.[1] ?? 0);
    const ids = back ? [] : this.#ids().filter((id) => name.length >= 4 && id.endsWith(name));
    if (ids.length > 1) throw new RepriseError('bad_usage', `"${name}" could be any of ${ids.join(', ')}.`);
    const run = back ? this.list(place + 1)[place] : ids[0] && this.#read(ids[0]);
    if (run) return run;
    throw new RepriseError('not_found', `There is no run "${name}" in this folder. List them with: reprise runs list`);
  }

  /** A proxy that was attached to a test runner closes its run just after the runner has ended. This waits for that. */
  async settle(): Promise<void> {
    const deadline = Date.now() + LONGEST_CLOSING_MS;
    const isAnyClosing = (): boolean =>
      [...this.#newest(8, (id) => !this.#isStale(id) && isClosing(this.#read(id)))].includes(true);
    while (isAnyClosing() && Date.now() < deadline) await sleep(50);
  }

  /** Deletes the oldest runs. One that is still going writes its document again. */
  trim(keep: string): void {
    const others = this.#ids().filter((id) => id !== keep);
    for (const id of others.slice(MOST_KEPT - 1)) {
      rmSync(this.#file(id), { force: true });
      this.#deleteScratch(id);
    }
  }

  /** Deletes the temp file that lowdb leaves after a failed write. */
  #deleteScratch(id: string): void {
    rmSync(path.join(this.#folder, `.${id}.json.tmp`), { force: true });
  }

  #ids(): string[] {
    const names = ifPresent(() => readdirSync(this.#folder), []);
    return names
      .flatMap((name) => NAME.exec(name)?.[1] ?? [])
      .sort()
      .reverse();
  }

  #file(id: string): string {
    return path.join(this.#folder, `${id}.json`);
  }

  /** Not lowdb's preset, which writes nothing under `NODE_ENV=test`. */
  #document(id: string): DataFileSync<RunRecord> {
    const parse = (text: string): RunRecord => {
      const document = JSON.parse(text.replace(/^\ufeff/, ''));
      checkFormat(document, RUN_FORMAT);
      const fault = schemaFault('run', document);
      if (fault) throw new Error(fault);
      return withCauseIds(document);
    };
    return new DataFileSync(this.#file(id), { parse, stringify: JSON.stringify });
  }

  #isStale(id: string): boolean {
    return ifPresent(() => statSync(this.#file(id)).mtimeMs < Date.now() - ABANDONED_AFTER_MS, true);
  }

  /** The results of `read` for the newest runs, skipping those that are deleted or damaged. */
  *#newest<T>(most: number | undefined, read: (id: string) => T | undefined): Generator<T> {
    let left = most ?? Number.POSITIVE_INFINITY;
    for (const id of this.#ids()) {
      if (!left) return;
      try {
        const value = read(id);
        if (value === undefined) continue;
        left--;
        yield value;
      } catch (error) {
        this.faults.add(messageOf(error));
      }
    }
  }

  #read(id: string, mayHaveClosed = true): RunRecord | undefined {
    let run: RunRecord | null;
    try {
      run = this.#document(id).read();
    } catch (error) {
      const why = oneLine(messageOf(error));
      const advice = error instanceof NewerFormat ? 'Update reprise-proxy.' : 'It is safe to delete.';
      throw new RepriseError('run_damaged', `${shown(this.#file(id))} cannot be read: ${why}. ${advice}`);
    }
    if (run?.status !== 'running') return run ?? undefined;
    const isGone = run.process.host === HOST && !isRunning(run.process.pid);
    if (!isGone && !this.#isStale(id)) return run;
    // The process may have ended normally since the document was read, so read it once more.
    return mayHaveClosed ? this.#read(id, false) : { ...run, status: 'aborted' };
  }
}
