import { rmdir } from 'node:fs/promises';
import path from 'node:path';
import type { Config } from '../app/config/resolve.js';
import { print, printJson, table, tell } from '../app/terminal/output.js';
import { RepriseError } from '../core/error.js';
import { shown } from '../core/files.js';
import { grouped } from '../core/grouped.js';
import { sumOf } from '../core/sum.js';
import { plural } from '../core/text.js';
import { checkoutOf } from '../history/checkout.js';
import { candidatesIn, declaredComplete } from '../history/complete-runs.js';
import { Evidence, endOf } from '../history/evidence.js';
import type { RunRecord } from '../history/run-record.js';
import { RunStore, shortId } from '../history/run-store.js';
import { TestSources } from '../history/test-sources.js';
import { findUnused, type RecordingGroup, type UnusedFindings } from '../history/unused.js';
import { FileStore } from '../store/file-store.js';
import { runLine } from './runs.js';

export interface PruneOptions {
  delete?: boolean;
  complete?: string[];
  json?: boolean;
}

function countText(groups: RecordingGroup[]): string {
  const count = sumOf(groups, ({ ids }) => ids.length);
  return plural(count, 'recording');
}

function listing(
  { unused, unsure, judges }: UnusedFindings,
  dir: string,
  runs: RunRecord[],
  options: PruneOptions,
): string {
  const indented = (text: string): string => text.replace(/^/gm, '  ');
  const rows = unused.map(({ cassette, file, ids, of, why }) => [
    shown(path.join(dir, cassette, file)),
    ids.length === of ? 'whole file' : `${ids.length} of ${of}`,
    why,
  ]);
  const parts = [
    rows.length ? `${options.delete ? 'Deleted' : 'Unused'}:\n${indented(table(rows))}` : 'Nothing to prune.',
  ];
  const candidates = candidatesIn(runs);
  const asks = unsure.length > 0 && candidates.length > 0 && !options.complete;
  const basis = runs.filter((run) => judges.has(run) || ((asks || !judges.size) && candidates.includes(run)));
  if (basis.length) parts.push(`Judging by:\n${indented(basis.slice(0, 8).map(runLine).join('\n'))}`);
  else parts.push('No run without filters has passed here. Run all tests, then prune.');
  for (const [why, groups] of grouped(unsure, (group) => group.why)) {
    const names = [...new Set(groups.map(({ cassette }) => cassette))];
    const more = names.length > 3 ? ` and ${plural(names.length - 3, 'other')}` : '';
    parts.push(`Kept ${countText(groups)} in ${names.slice(0, 3).join(', ')}${more}: ${why}.`);
  }
  if ((asks || options.complete) && basis.some(({ kind }) => kind === 'attach'))
    parts.push(
      "A bare test runner's exit code is not known: its run counts as passed even if a test file did not load.",
    );
  if (asks) {
    const ids = candidates.slice(0, 8).map(shortId).join(' ');
    parts.push(
      `Reprise cannot know that a run left no test out. If you do, say which: reprise prune --complete ${ids}`,
    );
  }
  if (rows.length)
    parts.push(
      options.delete
        ? `Deleted ${countText(unused)}.`
        : `Nothing has been changed. To delete ${countText(unused)}, add --delete.`,
    );
  return parts.join('\n\n');
}

async function remove(dir: string, groups: RecordingGroup[]): Promise<void> {
  const store = new FileStore(dir, true);
  for (const { cassette, file, ids } of groups) store.commit({ cassette, file, drop: ids });
  await store.flush();
  // This removes only folders that are empty.
  for (const cassette of new Set(groups.map((group) => group.cassette)))
    for (let folder = cassette; folder !== '.'; folder = path.posix.dirname(folder))
      await rmdir(path.join(dir, folder)).catch(() => {});
}

/** The runs that used the folder, in the order of their ends, latest first. */
function runsIn(history: RunStore, cwd: string, dir: string): RunRecord[] {
  const runs: RunRecord[] = [];
  // Interns the keys to save memory, as all runs name much the same recordings.
  const keys = new Map<string, string>();
  const intern = (key: string): string => {
    if (!keys.has(key)) keys.set(key, key);
    return keys.get(key) as string;
  };
  for (const run of history.each()) {
    if (path.resolve(cwd, run.dir) !== dir) continue;
    for (const take of run.takes) take.used = take.used.map(intern);
    runs.push(run);
  }
  return runs.sort((one, other) => endOf(other) - endOf(one));
}

export async function prune({ cwd, dir, env }: Config, options: PruneOptions): Promise<number> {
  const history = new RunStore(cwd);
  const [{ branch }] = await Promise.all([checkoutOf(cwd, env), history.settle()]);
  const runs = runsIn(history, cwd, dir);
  // What a run has used is not known if it cannot be read, or is not over.
  const [fault] = history.faults;
  if (fault) throw new RepriseError('run_damaged', `${fault} Do that and run all tests, then prune.`);
  const running = runs.find(({ status }) => status === 'running');
  if (running && options.delete)
    throw new RepriseError(
      'bad_usage',
      `Run ${shortId(running)} is still using these cassettes. Prune when it has ended.`,
    );
  const named = (options.complete ?? []).map((name) => history.find(name));
  const files = runs.flatMap(({ takes }) => takes.flatMap(({ test }) => test?.file ?? []));
  const evidence = new Evidence(runs, declaredComplete(named, runs, branch), new TestSources(cwd, files), branch);
  const findings = findUnused(new FileStore(dir, false), evidence);
  const { unused, unsure, damaged, judges } = findings;
  if (options.delete && unused.length) await remove(dir, unused);
  if (options.json)
    printJson({ unused, unsure, damaged, judgedBy: [...judges].map(({ id }) => id), deleted: !!options.delete });
  else print(listing(findings, dir, runs, options));
  for (const message of damaged) tell(`✗ ${message}`);
  return damaged.length ? 1 : 0;
}
