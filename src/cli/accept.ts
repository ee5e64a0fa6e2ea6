import type { Config } from '../app/config/resolve.js';
import { isInStore, readLastMisses, writeLastMisses } from '../app/last-misses.js';
import { openRun } from '../app/open-run.js';
import { withSharedStore } from '../app/open-store.js';
import { listed, print, printJson } from '../app/terminal/output.js';
import { RepriseError } from '../core/error.js';
import { shown } from '../core/files.js';
import { oneLine, plural } from '../core/text.js';
import { accept as plan } from '../diagnose/accept.js';
import { changeLines, situation } from '../diagnose/miss-text.js';
import type { Store } from '../store/store.js';
import type { Repair } from '../take/miss.js';
import type { Cause } from '../take/tally.js';

function scopeOf({ repairs, isSetupOnly }: Cause): string {
  if (!repairs.length) return 'can only be recorded';
  return isSetupOnly ? 'covered by --all' : 'accept it by its id';
}

function listing(cause: Cause, note = ` (${scopeOf(cause)})`): string {
  const others = cause.cassettes > 1 ? ` and ${plural(cause.cassettes - 1, 'other')}` : '';
  const head = `${cause.id}  ${plural(cause.count, 'miss', 'misses')} in cassette "${cause.cassette}"${others}, ${cause.target}${note}`;
  return [head, situation(cause) ?? [], changeLines(cause)].flat().map(oneLine).join('\n   ');
}

function named(causes: Cause[], name: string): Cause {
  const cause = causes.find(({ id, number }) => id === name || String(number) === name);
  if (cause?.repairs.length) return cause;
  if (cause)
    throw new RepriseError('bad_usage', `Cause ${name} has no recorded answer to keep. Record it with --mode auto.`);
  const run = /^([0-9a-f]{6})-\d+$/.exec(name)?.[1];
  const why =
    run && !causes.some(({ id }) => id.startsWith(run))
      ? `Cause ${name} is from run ${run}, whose misses are accepted already or have given way to a later run's. Nothing was changed. Replay again, or list`
      : `The last run has no cause ${name}. List`;
  throw new RepriseError('bad_usage', `${why} the causes with: reprise accept`);
}

export async function accept(
  config: Config,
  names: string[],
  { all, json, dir }: { all?: boolean; json?: boolean; dir?: string },
): Promise<number> {
  const last = readLastMisses(config.cwd);
  const causes = last?.causes ?? [];
  const chosen = new Set([
    ...names.map((name) => named(causes, name)),
    ...causes.filter((cause) => all && cause.isSetupOnly && cause.repairs.length),
  ]);
  if (!last || !chosen.size) {
    if (json) printJson(causes.map(({ repairs, ...cause }) => ({ ...cause, isAcceptable: repairs.length > 0 })));
    else if (!causes.length) print('Nothing to accept: no run has left a miss in this folder.');
    else {
      const advice = all
        ? 'No cause can be accepted as a change to only system prompts and tools, so --all accepted nothing.'
        : 'Nothing has been changed yet.';
      const next = causes.some(({ repairs }) => repairs.length)
        ? 'To keep the recorded answers for a change: reprise accept ID'
        : 'Record these with --mode auto.';
      print(`${listed(causes, (cause) => listing(cause)).join('\n\n')}\n\n${advice}\n${next}`);
    }
    return 0;
  }

  if (dir !== undefined && !isInStore(last) && config.dir !== last.dir)
    throw new RepriseError(
      'bad_usage',
      `The last run used ${shown(last.dir)}, not ${dir}. Replay with that --dir first.`,
    );
  const left = causes.filter((cause) => !chosen.has(cause));
  const repairsOf = (some: Cause[]): Repair[] => some.flatMap((cause) => cause.repairs);
  const apply = async (shared?: Store): Promise<ReturnType<typeof plan>> => {
    if (isInStore(last) && shared?.dir !== last.dir)
      throw new RepriseError('bad_usage', `The last run used the store ${last.dir}. Give its URL with --store.`);
    const run = openRun({ ...config, dir: last.dir }, { mayWrite: true, store: shared });
    const planned = plan(run, repairsOf([...chosen]), repairsOf(left), last.replayed);
    for (const change of planned.changes) run.store.commit(change);
    await run.store.flush();
    return planned;
  };
  const { changes, copies, outdated } = await (config.store && isInStore(last)
    ? withSharedStore(config.store, apply)
    : apply());
  writeLastMisses(config.cwd, { ...last, causes: left, accepted: [...(last.accepted ?? []), ...chosen] });
  const files = [...new Set(changes.map(({ cassette, file }) => `${cassette}/${file}`))];
  const accepted = [...chosen].filter(({ repairs }) => repairs.some((repair) => !outdated.includes(repair)));
  if (json) {
    const [ids, causesLeft] = [accepted.map(({ id }) => id), left.map(({ number }) => number)];
    printJson({ accepted: ids, requests: changes.length, copies, files, outdated: outdated.length, causesLeft });
  } else {
    if (changes.length) {
      print(`${listed(accepted, (cause) => listing(cause, '')).join('\n\n')}\n`);
      print(
        `Accepted: ${plural(changes.length, 'stored request')} in ${plural(files.length, 'file')} changed, and the answers kept.`,
      );
      print(listed(files, (file) => `  ${oneLine(file)}`).join('\n'));
      if (copies)
        print(
          `${plural(copies, 'old request')} kept too, for tests that did not run. To see what can go after the next run: reprise prune`,
        );
      print('The new requests are marked as accepted until they are recorded again (--mode auto --refresh-accepted).');
    }
    if (outdated.length)
      print(`${plural(outdated.length, 'recording')} had changed since that run. Replay again to see what is left.`);
    if (left.length) print(`${plural(left.length, 'cause')} left. List with: reprise accept`);
  }
  return changes.length ? 0 : 1;
}
