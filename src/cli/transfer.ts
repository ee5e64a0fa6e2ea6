import { isDeepStrictEqual } from 'node:util';
import type { Config } from '../app/config/resolve.js';
import { leaksInRecording } from '../app/hygiene/leaks.js';
import { openRun } from '../app/open-run.js';
import { withSharedStore } from '../app/open-store.js';
import { STORE_EXAMPLE } from '../app/redis.js';
import type { SharedStore } from '../app/shared-store.js';
import { listed, print, printJson } from '../app/terminal/output.js';
import { cassetteName, cassettesUnder, isUnder, onlyUnder } from '../app/terminal/select.js';
import { RepriseError } from '../core/error.js';
import { type Recording, targetOf } from '../core/exchange.js';
import { shown } from '../core/files.js';
import { oneLine, plural } from '../core/text.js';
import type { Redactor } from '../redact/redactor.js';
import { FileStore } from '../store/file-store.js';
import { type FileCopy, folderEnd, type TransferEnd } from '../store/transfer.js';

export interface TransferOptions {
  replace?: boolean;
  delete?: boolean;
  json?: boolean;
}

const CHANGES = ['added', 'replaced', 'deleted'] as const;
const LEFT_ALONE = ['differing', 'extra', 'unreadable'] as const;

type CopyStatus = (typeof CHANGES)[number] | (typeof LEFT_ALONE)[number] | 'same';

interface PlannedCopy extends FileCopy {
  status: CopyStatus;
  discarded: Discarded[];
}

/** A recording of the target that the source does not have. */
interface Discarded {
  id: string;
  request: string;
  recordedAt: string;
}

function discardedOf(target: readonly Recording[], source: readonly Recording[]): Discarded[] {
  const byId = new Map(source.map((each) => [each.id, each]));
  const isKept = ({ id, request, reply }: Recording): boolean =>
    isDeepStrictEqual([byId.get(id)?.request, byId.get(id)?.reply], [request, reply]);
  return target
    .filter((each) => !isKept(each))
    .map(({ id, request, world }) => ({
      id,
      request: targetOf(request),
      recordedAt: new Date(world.now).toISOString(),
    }));
}

const linesOf = ({ status, cassette, file, discarded }: PlannedCopy): string =>
  [
    `${status.padEnd(9)} ${cassette}/${file}`,
    ...discarded.map(({ id, request, recordedAt }) => `  discarded ${request}, recorded ${recordedAt} (${id})`),
  ]
    .map(oneLine)
    .join('\n');

function statusOf(before: Buffer, after: Buffer, options: TransferOptions): CopyStatus {
  if (before.equals(after)) return 'same';
  if (!before.length) return 'added';
  if (after.length) return options.replace ? 'replaced' : 'differing';
  return options.delete ? 'deleted' : 'extra';
}

/** With a `redactor`, a file that would carry a secret over is refused. */
function planOf(
  from: TransferEnd,
  to: TransferEnd,
  name: string | undefined,
  options: TransferOptions,
  redactor?: Redactor,
): PlannedCopy[] {
  const cassettes = cassettesUnder(from.store, name);
  if (!cassettes.length) throw new RepriseError('not_found', `There are no cassettes in ${shown(from.store.dir)}.`);
  return [...new Set([...cassettes, ...to.store.cassettes().filter((each) => isUnder(each, name))])].flatMap(
    (cassette) =>
      [...new Set([...from.store.files(cassette), ...to.store.files(cassette)])].map((file) => {
        const [before, after] = [to.get(cassette, file), from.get(cassette, file)];
        const { damage, recordings } = from.store.read(cassette, file);
        if (damage) throw damage;
        const { damage: targetDamage, recordings: old } = to.store.read(cassette, file);
        for (const { store } of [from, to]) store.release(cassette, file);
        // The cassette folder may hold other JSON of the project's, which reads as a damaged file.
        const mayBeStranger = targetDamage && !after.length && !to.store.isShared;
        const status = mayBeStranger ? 'unreadable' : statusOf(before, after, options);
        const discarded = status === 'replaced' || status === 'deleted' ? discardedOf(old, recordings) : [];
        const [leak] =
          redactor && status !== 'same' ? recordings.flatMap((each) => leaksInRecording(each, redactor)) : [];
        if (leak)
          throw new RepriseError(
            'forbidden',
            `Nothing was pushed: ${cassette}/${file} holds a secret (${leak.words}).`,
          );
        return { cassette, file, before, after, status, discarded };
      }),
  );
}

/** Copies cassettes between the folder and the store. Nothing is replaced or deleted unless that is asked for. */
export async function transfer(
  way: 'push' | 'pull',
  config: Config,
  given: string | undefined,
  options: TransferOptions,
): Promise<number> {
  if (!config.store)
    throw new RepriseError('bad_usage', `reprise ${way} needs --store ${STORE_EXAMPLE} or REPRISE_STORE.`);
  const { redactor } = openRun(config);
  const name = cassetteName(config.dir, given);
  const copy = async (shared: SharedStore): Promise<number> => {
    await shared.adopt();
    const ends = [folderEnd(new FileStore(config.dir, false)), shared.transferEnd()];
    const [from, to] = (way === 'push' ? ends : ends.reverse()) as [TransferEnd, TransferEnd];
    const plan = planOf(from, to, name, options, way === 'push' ? redactor : undefined);
    const changes = plan.filter(({ status }) => CHANGES.some((each) => each === status));
    await to.put(changes);

    const having = (status: CopyStatus): PlannedCopy[] => plan.filter((each) => each.status === status);
    const nameOf = ({ cassette, file }: FileCopy): string => `${cassette}/${file}`;
    const [same = 0, differing, extra, unreadable] = (['same', ...LEFT_ALONE] as const).map(
      (each) => having(each).length,
    );
    if (options.json) {
      const lists = [...CHANGES, ...LEFT_ALONE].map((status) => [status, having(status).map(nameOf)]);
      const discarded = plan.flatMap((copy) => copy.discarded.map((each) => ({ file: nameOf(copy), ...each })));
      printJson({ ...Object.fromEntries(lists), discarded, same });
    } else {
      for (const status of [...CHANGES, ...LEFT_ALONE]) {
        // A list of what is gone is never cut short.
        const isLoss = status === 'replaced' || status === 'deleted';
        for (const text of isLoss ? having(status).map(linesOf) : listed(having(status), linesOf)) print(text);
      }
      print(`${plural(changes.length, 'file')} changed in ${shown(to.store.dir)}, ${same} the same.`);
      if (differing) print(`${differing} differing and left alone. To replace them, add --replace.`);
      if (extra) print(`${extra} only there and left alone. To delete them, add --delete.`);
      if (unreadable) print(`${unreadable} only there and left alone: damaged, or no file of a cassette.`);
    }
    return differing ? 1 : 0;
  };
  return withSharedStore(config.store, copy, onlyUnder(name));
}
