import { randomBytes } from 'node:crypto';
import type { Change } from './change.js';
import { besideDamage } from './damage.js';
import { LUA_NOW, type RedisConnection } from './redis-connection.js';
import { type Changes, LUA_MAP, RedisMap } from './redis-map.js';
import { NOTHING, RedisTrajectory, type Write } from './redis-trajectory.js';
import type { Store } from './store.js';

const NAMES = 'reprise:cassettes';
const DRAFTS = 'reprise:drafts';
/** Each process that writes, with the time at which it counts as dead. */
export const REPLICAS = 'reprise:replicas';
const KEPT_UNUSED_MS = 60_000;

/** Writes a file or a patch, unless the writer has yet to read something of that file. A patch's field is `FILE/N`. */
const SWAP = `${LUA_MAP}
local known, since, name, bytes, cassette, isPatch, patchesKnown = unpack(ARGV)
local patches = tonumber(redis.call('HGET', KEYS[1], 'patches ' .. name) or 0)
local version = tonumber(redis.call('ZSCORE', KEYS[3], name) or 0)
local isKnown = (redis.call('HGET', KEYS[1], 'epoch') or '') == known and (known ~= '' or since == '0')
local isSame = isKnown and version <= tonumber(since) and patches == tonumber(patchesKnown)
if isSame and isPatch == '1' then
  put(name .. '/' .. patches, bytes)
  redis.call('HSET', KEYS[1], 'patches ' .. name, patches + 1)
elseif isSame then
  for place = 0, patches - 1 do
    redis.call('HDEL', KEYS[2], name .. '/' .. place)
    redis.call('ZREM', KEYS[3], name .. '/' .. place)
  end
  redis.call('HDEL', KEYS[1], 'patches ' .. name)
  put(name, bytes)
  redis.call(redis.call('EXISTS', KEYS[2]) == 1 and 'SADD' or 'SREM', KEYS[4], cassette)
end
return { isSame and 1 or 0, changes(known, since) }`;
const ORPHANS = `${LUA_NOW}
local found = {}
for _, field in ipairs(redis.call('HKEYS', KEYS[1])) do
  local owner = string.match(field, '^%S+')
  if owner ~= ARGV[1] and tonumber(redis.call('ZSCORE', KEYS[2], owner) or 0) < now then
    found[#found + 1] = { field, redis.call('HGET', KEYS[1], field) }
  end
end
return found`;

interface Cassette {
  map: RedisMap;
  files: Map<string, RedisTrajectory>;
  /** True once all of it has been read. */
  isLoaded?: boolean;
  releasedAt?: number;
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
  readonly #cassettes = new Map<string, Cassette>();
  readonly #dirty = new Set<RedisTrajectory>();
  /** Drafts to write, or without a change to delete. */
  readonly #drafts = new Map<string, Change | undefined>();
  readonly #drafted = new Set<string>();
  #flushing: Promise<void> = Promise.resolve();

  constructor(readonly redis: RedisConnection) {
    this.dir = redis.name;
  }

  async sync(cassette?: string): Promise<void> {
    const names = cassette === undefined ? [...this.#cassettes.keys(), ...(await this.names())] : [cassette];
    const pull = async (cached: Cassette): Promise<void> => {
      await cached.map.pull();
      cached.isLoaded = true;
    };
    await Promise.all([...new Set(names)].map((name) => pull(this.#cassette(name))));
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
      return;
    }
    if (cached) cached.releasedAt = Date.now();
    if (this.#dirty.size) return;
    for (const [name, { releasedAt }] of this.#cassettes)
      if (releasedAt && releasedAt < Date.now() - KEPT_UNUSED_MS) this.#cassettes.delete(name);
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

  /** Replaces a file's bytes, or with none deletes it, unless it is no longer as it was `before`. */
  async swap(cassette: string, name: string, before: Buffer, after: Buffer): Promise<boolean> {
    while (this.read(cassette, name).bytes.equals(before))
      if (await this.#send(cassette, name, { isPatch: false, bytes: after })) return true;
    return false;
  }

  /** One that fails has lost to another writer, and has read what that one wrote. */
  async #send(cassette: string, name: string, { isPatch, bytes }: Write): Promise<boolean> {
    const { map } = this.#cassette(cassette);
    const values = [...map.position, name, bytes, cassette, Number(isPatch), this.read(cassette, name).patchCount];
    const [isDone, changes] = await this.redis.run<[number, Changes]>(SWAP, [...map.keys, NAMES], values);
    await map.take(changes);
    return !!isDone;
  }

  #cassette(name: string): Cassette {
    const cassette = this.#cassettes.get(name) ?? this.#open(name);
    cassette.releasedAt = undefined;
    return cassette;
  }

  #open(name: string): Cassette {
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
    const cassette: Cassette = { map, files: new Map() };
    this.#cassettes.set(name, cassette);
    return cassette;
  }

  /** A draft goes only once the change that it stood for is in its file. */
  async #write(): Promise<void> {
    const drafts = [...this.#drafts];
    const results = await Promise.allSettled([...this.#dirty].map((file) => this.#writeFile(file)));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    await Promise.all(
      drafts.map(async ([field, change]) => {
        await this.redis.call((redis) =>
          change ? redis.hset(DRAFTS, field, JSON.stringify(change)) : redis.hdel(DRAFTS, field),
        );
        if (this.#drafts.get(field) === change) this.#drafts.delete(field);
      }),
    );
  }

  async #writeFile(file: RedisTrajectory): Promise<void> {
    const first = file.pending[0] as Change;
    const { cassette, file: name } = first;
    for (let isDone = false; !isDone; ) {
      const count = file.pending.length;
      if (file.damage) {
        for (const change of file.pending.splice(0)) this.commit(besideDamage(change));
        this.#dirty.delete(file);
        return this.#writeFile(this.read(cassette, besideDamage(first).file));
      }
      isDone = await this.#send(cassette, name, file.nextWrite());
      if (isDone) file.saved(count);
    }
    if (!file.pending.length) this.#dirty.delete(file);
  }
}
