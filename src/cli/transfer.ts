import type { Config } from '../app/config/resolve.js';
import { leaksInRecording } from '../app/hygiene/leaks.js';
import { withRedis } from '../app/open-store.js';
import { openStudio } from '../app/open-studio.js';
import { RepriseError } from '../core/error.js';
import { shown } from '../core/files.js';
import { plural } from '../core/text.js';
import type { RedisStore } from '../kit/redis/redis-store.js';
import type { Redactor } from '../redact/redactor.js';
import { FileStore } from '../store/file-store.js';
import { type Copy, type End, folderEnd, redisEnd } from '../store/transfer-ends.js';
import { listed, print, printJson } from './output.js';
import { cassetteName, cassettesUnder, isUnder, onlyUnder } from './select.js';

export interface TransferOptions {
  replace?: boolean;
  delete?: boolean;
  json?: boolean;
}

const CHANGES = ['added', 'replaced', 'deleted'] as const;
const LEFT_ALONE = ['differing', 'extra'] as const;

type Fate = (typeof CHANGES)[number] | (typeof LEFT_ALONE)[number] | 'same';

interface Planned extends Copy {
  fate: Fate;
}

function fateOf(before: Buffer, after: Buffer, options: TransferOptions): Fate {
  if (before.equals(after)) return 'same';
  if (!before.length) return 'added';
  if (after.length) return options.replace ? 'replaced' : 'differing';
  return options.delete ? 'deleted' : 'extra';
}

/** With a `redactor`, a file that would carry a secret over is refused. */
function planOf(
  from: End,
  to: End,
  name: string | undefined,
  options: TransferOptions,
  redactor?: Redactor,
): Planned[] {
  const cassettes = cassettesUnder(from.store, name);
  if (!cassettes.length) throw new RepriseError('not_found', `There are no cassettes in ${shown(from.store.dir)}.`);
  return [...new Set([...cassettes, ...to.store.cassettes().filter((each) => isUnder(each, name))])].flatMap(
    (cassette) =>
      [...new Set([...from.store.files(cassette), ...to.store.files(cassette)])].map((file) => {
        const [before, after] = [to.get(cassette, file), from.get(cassette, file)];
        const { damage, recordings } = from.store.read(cassette, file);
        if (damage) throw damage;
        for (const { store } of [from, to]) store.release(cassette, file);
        const fate = fateOf(before, after, options);
        const [leak] =
          redactor && fate !== 'same' ? recordings.flatMap((each) => leaksInRecording(each, redactor)) : [];
        if (leak)
          throw new RepriseError(
            'forbidden',
            `Nothing was pushed: ${cassette}/${file} holds a secret (${leak.words}).`,
          );
        return { cassette, file, before, after, fate };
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
  if (!config.store) throw new RepriseError('bad_usage', `reprise ${way} needs --store redis://… or REPRISE_STORE.`);
  const { redactor } = openStudio(config);
  const name = cassetteName(config.dir, given);
  const copy = async (redis: RedisStore): Promise<number> => {
    await redis.adopt();
    const ends = [folderEnd(new FileStore(config.dir, false)), redisEnd(redis)];
    const [from, to] = (way === 'push' ? ends : ends.reverse()) as [End, End];
    const plan = planOf(from, to, name, options, way === 'push' ? redactor : undefined);
    const changes = plan.filter(({ fate }) => CHANGES.some((each) => each === fate));
    await to.put(changes);

    const namesOf = (fate: Fate): string[] =>
      plan.filter((each) => each.fate === fate).map(({ cassette, file }) => `${cassette}/${file}`);
    const lists = [...CHANGES, ...LEFT_ALONE].map((fate) => [fate, namesOf(fate)] as const);
    const [same, differing, extra] = [namesOf('same').length, namesOf('differing').length, namesOf('extra').length];
    if (options.json) printJson({ ...Object.fromEntries(lists), same });
    else {
      for (const [fate, names] of lists)
        for (const line of listed(names, (name) => fate.padEnd(10) + name)) print(line);
      print(`${plural(changes.length, 'file')} changed in ${shown(to.store.dir)}, ${same} the same.`);
      if (differing) print(`${differing} differing and left alone. To replace them, add --replace.`);
      if (extra) print(`${extra} only there and left alone. To delete them, add --delete.`);
    }
    return differing ? 1 : 0;
  };
  return withRedis(config.store, copy, onlyUnder(name));
}
