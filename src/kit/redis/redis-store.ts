import { randomBytes } from 'node:crypto';
import { atOnce } from '../../core/at-once.js';
import { addTo } from '../../core/grouped.js';
import type { Change } from '../../store/change.js';
import { toFallbackFile } from '../../store/damage.js';
import type { Store } from '../../store/store.js';
import type { FileCopy } from '../../store/transfer.js';
import { LUA_NOW, type RedisConnection } from './redis-connection.js';
import { type Changes, LUA_MAP, PAGE, RedisMap } from './redis-map.js';
import { NOTHING, RedisTrajectory, type TrajectoryWrite } from './redis-trajectory.js';

const NAMES = 'reprise:cassettes';
const DRAFTS = 'reprise:drafts';
/** Each process that writes, with the time at which it counts as dead. */
export const REPLICAS = 'reprise:replicas';
const KEPT_UNUSED_MS = 60_000;
/** A command's time runs while it waits behind others. */
export const CASSETTES_AT_ONCE = 64;

/** Writes each file or patch, unless the writer has yet to read something of that file. A patch's field is `FILE/N`. */
const SWAP = `${LUA_MAP}
local known, since, cassette = ARGV[1], ARGV[2], ARGV[3]
local isKnown = (redis.call('HGET', KEYS[1], 'epoch') or '') == known and (known ~= '' or since == '0')
local function swap(name, bytes, isPatch, patchesKnown)
  local patches = tonumber(redis.call('HGET', KEYS[1], 'patches ' .. name) or 0)
  local version = tonumber(redis.call('ZSCORE', KEYS[3], name) or 0)
  if not isKnown or version > tonumber(since) or patches ~= tonumber(patchesKnown) then return 0 end
  if isPatch == '1' then
    put(name .. '/' .. patches, bytes)
    redis.call('HSET', KEYS[1], 'patches ' .. name, patches + 1)
    return 1
  end
  for place = 0, patches - 1 do
    redis.call('HDEL', KEYS[2], name .. '/' .. place)
    redis.call('ZREM', KEYS[3], name .. '/' .. place)
  end
  redis.call('HDEL', KEYS[1], 'patches ' .. name)
  put(name, bytes)
  redis.call(redis.call('EXISTS', KEYS[2]) == 1 and 'SADD' or 'SREM', KEYS[4], cassette)
  return 1
end
local done = {}
for i = 4, #ARGV, 4 do done[#done + 1] = swap(unpack(ARGV, i, i + 3)) end
return { done, changes(known, since) }`;
const ORPHANS = `${LUA_NOW}
local found = {}
for _, field in ipairs(redis.call('HKEYS', KEYS[1])) do
  local owner = string.match(field, '^%S+')
  if owner ~= ARGV[1] and tonumber(redis.call('ZSCORE', KEYS[2], owner) or 0) < now then
    found[#found + 1] = { field, redis.call('HGET', KEYS[1], field) }
  end
end
return found`;

interface CachedCassette {
  map: RedisMap;
  files: Map<string, RedisTrajectory>;
  /** True once all of it has been read. */
  isLoaded?: boolean;
}

/** Takes as many names out of `waiting` as one command may carry. `writeOf` may add others. */
function takePage(
  waiting: Set<string>,
  writeOf: (name: string) => TrajectoryWrite | undefined,
): [string, TrajectoryWrite][] {
  const page = new Map<string, TrajectoryWrite>();
  let bytes = 0;
  for (const name of waiting) {
    // A full page of changes would be followed by a question for more.
    if (page.has(name) || page.size >= PAGE.fields - 1 || bytes >= PAGE.bytes) break;
    waiting.delete(name);
    const write = writeOf(name);
    if (write) page.set(name, write);
    bytes += write?.bytes.length ?? 0;
  }
  return [...page];
}

/** Cassettes in Redis, behind a cache in memory. */
export class RedisStore implements Store {
  readonly isShared = true;
  readonly dir: string;
  /** Names this process among the replicas. */
  readonly replica = randomBytes(6).toString('hex');
  /** Told when a change has been read: of one `file`, or else of any. */
  onNews?: (cassette: string, file?: string) => void;
  /** Told when there is something to flush. */
  onChange?: () => void;
  readonly #cassettes = new Map<string, CachedCassette>();
  /** Since when each cassette has been unused, the longest first. */
  readonly #released = new Map<string, number>();
  readonly #dirty = new Set<RedisTrajectory>();
  /** Drafts to write, or without a change to delete. */
  readonly #drafts = new Map<string, Change | undefined>();
  readonly #drafted = new Set<string>();
  #flushing: Promise<void> = Promise.resolve();

  constructor(readonly redis: RedisConnection) {
    this.dir = redis.name;
  }

  async sync(cassette?: string): Promise<void> {
    await this.syncEach(cassette === undefined ? [...this.#cassettes.keys(), ...(await this.names())] : [cassette]);
  }

  syncEach(names: string[]): Promise<void> {
    return atOnce(CASSETTES_AT_ONCE, [...new Set(names)], async (name) => {
      const cached = this.#cassette(name);
      await cached.map.pull();
      cached.isLoaded = true;
    });
  }

  /** Of all cassettes, without reading them. */
  names(): Promise<string[]> {
    return this.redis.call((redis) => redis.smembers(NAMES));
  }

  cassettes(): string[] {
    return [...this.#cassettes.keys()].filter((name) => this.files(name).length).sort();
  }

  files(cassette: string): string[] {
    const files = [...(this.#cassettes.get(cassette)?.files ?? [])];
    return files.flatMap(([name, { isEmpty }]) => (isEmpty ? [] : name)).sort();
  }

  read(cassette: string, name: string): RedisTrajectory {
    const { files } = this.#cassette(cassette);
    const file = files.get(name) ?? new RedisTrajectory(`${this.dir}/${cassette}/${name}`);
    files.set(name, file);
    return file;
  }

  /** A cassette stays for a while, as the next take is likely to want it. */
  release(cassette: string, only?: string): void {
    const cached = this.#cassettes.get(cassette);
    if (only) {
      if (cached?.files.get(only)?.isEmpty) cached.files.delete(only);
      else cached?.files.get(only)?.release();
      return;
    }
    this.#released.delete(cassette);
    this.#released.set(cassette, Date.now());
    for (const [name, since] of this.#released) {
      if (this.#dirty.size || since >= Date.now() - KEPT_UNUSED_MS) break;
      this.#released.delete(name);
      this.#cassettes.delete(name);
    }
  }

  draft(key: string, change: Change): void {
    this.#drafted.add(key);
    this.#drafts.set(`${this.replica} ${key}`, change);
    this.onChange?.();
  }

  withdraw(key: string): void {
    if (!this.#drafted.delete(key)) return;
    this.#drafts.set(`${this.replica} ${key}`, undefined);
    this.onChange?.();
  }

  commit(change: Change, key?: string): void {
    const file = this.read(change.cassette, change.file);
    file.change(change);
    this.#dirty.add(file);
    if (key) this.withdraw(key);
    this.onChange?.();
  }

  flush(): Promise<void> {
    if (!this.#dirty.size && !this.#drafts.size) return Promise.resolve();
    const write = (): Promise<void> => this.#write();
    this.#flushing = this.#flushing.then(write, write);
    return this.#flushing;
  }

  /** Commits the drafts of processes that have died. */
  async adopt(): Promise<void> {
    for (const [field, change] of await this.redis.run<Buffer[][]>(ORPHANS, [DRAFTS, REPLICAS], [this.replica])) {
      this.commit(JSON.parse(String(change)));
      this.#drafts.set(String(field), undefined);
    }
    await this.flush();
  }

  /** Makes each swap whose file is still as it was before. Gives the names of the others. */
  async swap(cassette: string, swaps: readonly FileCopy[]): Promise<string[]> {
    const byName = new Map(swaps.map((swap) => [swap.file, swap]));
    const changed: string[] = [];
    await this.#send(cassette, new Set(byName.keys()), (name) => {
      const { before, after } = byName.get(name) as FileCopy;
      if (this.read(cassette, name).bytes.equals(before)) return { isPatch: false, bytes: after, count: 0 };
      changed.push(name);
      return undefined;
    });
    return changed;
  }

  /**
   * Writes the waiting files, a page at a time: each command is answered with all that has changed since the last
   * answer. A write that loses to another writer is made anew, from what that one wrote.
   */
  async #send(
    cassette: string,
    waiting: Set<string>,
    writeOf: (name: string) => TrajectoryWrite | undefined,
  ): Promise<void> {
    while (waiting.size) {
      const page = takePage(waiting, writeOf);
      const { map } = this.#cassette(cassette);
      const values = page.flatMap(([name, { bytes, isPatch }]) => [
        name,
        bytes,
        Number(isPatch),
        this.read(cassette, name).patchCount,
      ]);
      const [done, changes] = await this.redis.run<[number[], Changes]>(
        SWAP,
        [...map.keys, NAMES],
        [...map.position, cassette, ...values],
      );
      await map.take(changes);
      for (const [place, [name, { count }]] of page.entries()) {
        const file = this.read(cassette, name);
        if (done[place]) file.saved(count);
        else waiting.add(name);
        if (!file.pending.length) this.#dirty.delete(file);
      }
    }
  }

  #cassette(name: string): CachedCassette {
    this.#released.delete(name);
    return this.#cassettes.get(name) ?? this.#open(name);
  }

  #open(name: string): CachedCassette {
    const map = new RedisMap(this.redis, `cassette:${name}`, {
      reset: () => {
        for (const file of cassette.files.values()) file.setFile(NOTHING);
        cassette.isLoaded = false;
        this.onNews?.(name);
      },
      set: (field, bytes) => {
        const [file, patch] = field.split('/') as [string, string?];
        if (patch) this.read(name, file).addPatch(Number(patch), bytes);
        else this.read(name, file).setFile(bytes);
        this.onNews?.(name, cassette.isLoaded ? file : undefined);
      },
    });
    const cassette: CachedCassette = { map, files: new Map() };
    this.#cassettes.set(name, cassette);
    return cassette;
  }

  /** A draft goes only once the change that it stood for is in its file. */
  async #write(): Promise<void> {
    const drafts = [...this.#drafts];
    const dirty = new Map<string, string[]>();
    for (const { pending } of this.#dirty) if (pending[0]) addTo(dirty, pending[0].cassette, pending[0].file);
    await atOnce(CASSETTES_AT_ONCE, [...dirty], ([cassette, names]) => this.#writeFiles(cassette, new Set(names)));
    await Promise.all(
      drafts.map(async ([field, change]) => {
        await this.redis.call((redis) =>
          change ? redis.hset(DRAFTS, field, JSON.stringify(change)) : redis.hdel(DRAFTS, field),
        );
        if (this.#drafts.get(field) === change) this.#drafts.delete(field);
      }),
    );
  }

  #writeFiles(cassette: string, waiting: Set<string>): Promise<void> {
    return this.#send(cassette, waiting, (name) => {
      const file = this.read(cassette, name);
      if (!file.damage) return file.nextWrite();
      for (const moved of file.pending.splice(0).map(toFallbackFile)) {
        this.commit(moved);
        waiting.add(moved.file);
      }
      this.#dirty.delete(file);
      return undefined;
    });
  }
}
