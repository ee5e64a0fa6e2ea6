import type { Config } from '../app/config/resolve.js';
import { leaksInRecording } from '../app/hygiene/leaks.js';
import { openRun } from '../app/open-run.js';
import { withSharedStore } from '../app/open-store.js';
import { STORE_EXAMPLE } from '../app/redis.js';
import type { SharedStore } from '../app/shared-store.js';
import { listed, print, printJson } from '../app/terminal/output.js';
import { cassetteName, cassettesUnder, isUnder, onlyUnder } from '../app/terminal/select.js';
import { RepriseError } from '../core/error.js';
import { shown } from '../core/files.js';
import { plural } from '../core/text.js';
import type { Redactor } from '../redact/redactor.js';
import { FileStore } from '../store/file-store.js';
import { type FileCopy, folderEnd, type TransferEnd } from '../store/transfer.js';

export interface TransferOptions {
  replace?: boolean;
  delete?: boolean;
  json?: boolean;
}

const CHANGES = ['added', 'replaced', 'deleted'] as const;
const LEFT_ALONE = ['differing', 'extra'] as const;

type CopyStatus = (typeof CHANGES)[number] | (typeof LEFT_ALONE)[number] | 'same';

interface PlannedCopy extends FileCopy {
  status: CopyStatus;
}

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
        for (const { store } of [from, to]) store.release(cassette, file);
        const status = statusOf(before, after, options);
        const [leak] =
          redactor && status !== 'same' ? recordings.flatMap((each) => leaksInRecording(each, redactor)) : [];
        if (leak)
          throw new RepriseError(
            'forbidden',
            `Nothing was pushed: ${cassette}/${file} holds a secret (${leak.words}).`,
          );
        return { cassette, file, before, after, status };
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

    const namesOf = (status: CopyStatus): string[] =>
      plan.filter((each) => each.status === status).map(({ cassette, file }) => `${cassette}/${file}`);
    const lists = [...CHANGES, ...LEFT_ALONE].map((status) => [status, namesOf(status)] as const);
    const [same, differing, extra] = [namesOf('same').length, namesOf('differing').length, namesOf('extra').length];
    if (options.json) printJson({ ...Object.fromEntries(lists), same });
    else {
      for (const [status, names] of lists)
        for (const line of listed(names, (name) => status.padEnd(10) + name)) print(line);
      print(`${plural(changes.length, 'file')} changed in ${shown(to.store.dir)}, ${same} the same.`);
      if (differing) print(`${differing} differing and left alone. To replace them, add --replace.`);
      if (extra) print(`${extra} only there and left alone. To delete them, add --delete.`);
    }
    return differing ? 1 : 0;
  };
  return withSharedStore(config.store, copy, onlyUnder(name));
}
