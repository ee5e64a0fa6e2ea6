import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { withRedis } from '../app/open-store.js';
import { openStudio } from '../app/open-studio.js';
import { printTrajectory } from '../cassette/format.js';
import { readDotenvs } from '../config/dotenv.js';
import type { Config } from '../config/resolve.js';
import { RepriseError } from '../core/error.js';
import { shown } from '../core/files.js';
import { plural } from '../core/text.js';
import { leaksInRecording } from '../hygiene/leaks.js';
import { FileStore } from '../store/file-store.js';
import type { RedisStore } from '../store/redis-store.js';
import type { Store } from '../store/store.js';
import { print, printJson } from './output.js';
import { cassetteName, cassettesUnder, isUnder } from './select.js';

export interface TransferOptions {
  replace?: boolean;
  delete?: boolean;
  json?: boolean;
}

/** One end of a transfer. No bytes stand for no file. */
interface End {
  store: Store;
  get(cassette: string, file: string): Buffer;
  put(cassette: string, file: string, before: Buffer, after: Buffer): Promise<void>;
}

const NOTHING = Buffer.alloc(0);

function folderEnd(store: FileStore): End {
  return {
    store,
    get(cassette, name) {
      const { location, recordings, borrowed, damage } = store.read(cassette, name);
      if (borrowed.length && !damage) return Buffer.from(printTrajectory(recordings));
      return existsSync(location) ? readFileSync(location) : NOTHING;
    },
    async put(cassette, name, _, after) {
      const file = path.join(store.dir, cassette, name);
      const scratch = path.join(path.dirname(file), `.${process.pid}.tmp`);
      if (!file.startsWith(store.dir + path.sep))
        throw new RepriseError('cassette_damaged', `The store names a file outside the folder: ${cassette}/${name}.`);
      if (!after.length) return rmSync(file, { force: true });
      mkdirSync(path.dirname(file), { recursive: true });
      writeFileSync(scratch, after, { flush: true });
      renameSync(scratch, file);
    },
  };
}

function redisEnd(store: RedisStore): End {
  return {
    store,
    get: (cassette, file) => store.read(cassette, file).bytes,
    async put(cassette, file, before, after) {
      if (await store.swap(cassette, file, before, after)) return;
      throw new RepriseError(
        'save_failed',
        `${cassette}/${file} has just changed in the store. Run the command again.`,
      );
    },
  };
}

/** Copies cassettes between the folder and the store. Nothing is replaced or deleted unless that is asked for. */
export async function transfer(
  way: 'push' | 'pull',
  config: Config,
  given: string | undefined,
  options: TransferOptions,
): Promise<number> {
  if (!config.store) throw new RepriseError('bad_usage', `reprise ${way} needs --store redis://… or REPRISE_STORE.`);
  const { redactor } = openStudio(config, readDotenvs(config.cwd), false);
  const name = cassetteName(config.dir, given);
  return withRedis(config.store, async (redis) => {
    await redis.adopt();
    const ends = [folderEnd(new FileStore(config.dir, false)), redisEnd(redis)];
    const [from, to] = (way === 'push' ? ends : ends.reverse()) as [End, End];
    const cassettes = cassettesUnder(from.store, name);
    if (!cassettes.length) throw new RepriseError('not_found', `There are no cassettes in ${shown(from.store.dir)}.`);
    const plan = [...new Set([...cassettes, ...to.store.cassettes().filter((each) => isUnder(each, name))])].flatMap(
      (cassette) =>
        [...new Set([...from.store.files(cassette), ...to.store.files(cassette)])].map((file) => {
          const [before, after] = [to.get(cassette, file), from.get(cassette, file)];
          const { damage, recordings } = from.store.read(cassette, file);
          if (damage) throw damage;
          const isSame = before.equals(after);
          const [leak] =
            way === 'push' && !isSame ? recordings.flatMap((each) => leaksInRecording(each, redactor)) : [];
          if (leak)
            throw new RepriseError(
              'forbidden',
              `Nothing was pushed: ${cassette}/${file} holds a secret (${leak.words}).`,
            );
          const action = isSame ? 'same' : !before.length ? 'add' : after.length ? 'replace' : 'delete';
          return { cassette, file, before, after, action } as const;
        }),
    );
    const result = { added: [], replaced: [], deleted: [], differing: [], extra: [] } as Record<string, string[]>;
    for (const { cassette, file, before, after, action } of plan) {
      if (action === 'same') continue;
      const isAllowed = action === 'add' || options[action];
      if (isAllowed) await to.put(cassette, file, before, after);
      const lists = { add: ['added'], replace: ['replaced', 'differing'], delete: ['deleted', 'extra'] }[action];
      const list = lists[isAllowed ? 0 : 1] as string;
      result[list]?.push(`${cassette}/${file}`);
      if (!options.json) print(`${list.padEnd(10)}${cassette}/${file}`);
    }
    const same = plan.filter(({ action }) => action === 'same').length;
    const [differing, extra] = [result.differing?.length ?? 0, result.extra?.length ?? 0];
    if (options.json) printJson({ ...result, same });
    else {
      print(
        `${plural(plan.length - same - differing - extra, 'file')} changed in ${shown(to.store.dir)}, ${same} the same.`,
      );
      if (differing) print(`${differing} differing and left alone. To replace them, add --replace.`);
      if (extra) print(`${extra} only there and left alone. To delete them, add --delete.`);
    }
    return differing ? 1 : 0;
  });
}
