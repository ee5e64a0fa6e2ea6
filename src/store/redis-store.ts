import { createHash, randomBytes } from 'node:crypto';
import { parseTrajectory, printTrajectory } from '../cassette/format.js';
import { messageOf, RepriseError } from '../core/error.js';
import type { Recording, Redacted } from '../core/exchange.js';
import { applyChanges, type Change } from './change.js';
import { LUA_NOW, type RedisConnection } from './redis-connection.js';
import { type Changes, LUA_MAP, RedisMap } from './redis-map.js';
import type { Store, StoredTrajectory } from './store.js';

const NAMES = 'reprise:cassettes';
const DRAFTS = 'reprise:drafts';
/** Each process that writes, with the time at which it counts as dead. */
export const REPLICAS = 'reprise:replicas';
const KEPT_UNUSED_MS = 60_000;
const NOTHING: Buffer = Buffer.alloc(0);

const SWAP = `${LUA_MAP}
local isSame = redis.sha1hex(redis.call('HGET', KEYS[2], ARGV[3]) or '') == ARGV[4]
if isSame then
  put(ARGV[3], ARGV[5])
  redis.call(redis.call('EXISTS', KEYS[2]) == 1 and 'SADD' or 'SREM', KEYS[4], ARGV[6])
end
return { isSame and 1 or 0, changes(ARGV[1], ARGV[2]) }`;
const ORPHANS = `${LUA_NOW}
local found = {}
for _, field in ipairs(redis.call('HKEYS', KEYS[1])) do
  local owner = string.match(field, '^%S+')
  if owner ~= ARGV[1] and tonumber(redis.call('ZSCORE', KEYS[2], owner) or 0) < now then
    found[#found + 1] = { field, redis.call('HGET', KEYS[1], field) }
  end
end
return found`;

/** A file's bytes as Redis has them, with our unsaved changes on top. It is parsed when first read. */
class CachedTrajectory implements StoredTrajectory {
  bytes = NOTHING;
  readonly pending: Change[] = [];
  #read?: Pick<StoredTrajectory, 'recordings' | 'damage'>;
  /** What we have sent last. When it comes back, it need not be parsed. */
  sent?: Buffer;

  constructor(readonly location: string) {}

  get recordings(): readonly Redacted<Recording>[] {
    return this.#parsed().recordings;
  }

  get damage(): RepriseError | undefined {
    return this.#parsed().damage;
  }

  set(bytes: Buffer): void {
    if (!bytes.equals(this.bytes) && !(this.pending.length && this.sent?.equals(bytes))) this.#read = undefined;
    this.bytes = bytes;
    this.sent = undefined;
  }

  change(change: Change): void {
    this.#read = { damage: this.damage, recordings: applyChanges(this.recordings, [change]) };
    this.pending.push(change);
  }

  #parsed(): Pick<StoredTrajectory, 'recordings' | 'damage'> {
    try {
      this.#read ??= {
        recordings: applyChanges(this.bytes.length ? parseTrajectory(this.bytes) : [], this.pending),
      };
    } catch (error) {
      const message = `${this.location} cannot be read: ${messageOf(error)}. It was left as it is. Replace it with reprise push.`;
      this.#read = { recordings: [], damage: new RepriseError('cassette_damaged', message) };
    }
    return this.#read;
  }
}

interface Cassette {
  map: RedisMap;
  files: Map<string, CachedTrajectory>;
  releasedAt?: number;
}

/** Cassettes in Redis, each file as the bytes that it has in a folder, behind a cache in memory. */
export class RedisStore implements Store {
  readonly isShared = true;
  readonly dir: string;
  /** Names this process among the replicas. */
  readonly replica = randomBytes(6).toString('hex');
  /** Told when another's change to a cassette has been read. */
  onNews?: (cassette: string) => void;
  /** Told when there is something to flush. */
  onChange?: () => void;
  readonly #cassettes = new Map<string, Cassette>();
  readonly #dirty = new Set<CachedTrajectory>();
  /** Drafts to write, or without a change to delete. */
  readonly #drafts = new Map<string, Change | undefined>();
  readonly #drafted = new Set<string>();
  #flushing: Promise<void> = Promise.resolve();

  constructor(readonly redis: RedisConnection) {
    this.dir = redis.name;
  }

  async sync(cassette?: string): Promise<void> {
    const names = cassette === undefined ? [...this.#cassettes.keys(), ...(await this.names())] : [cassette];
    await Promise.all([...new Set(names)].map((name) => this.#cassette(name).map.pull()));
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
    return files.flatMap(([name, { bytes, pending }]) => (bytes.length || pending.length ? name : [])).sort();
  }

  read(cassette: string, name: string): CachedTrajectory {
    const { files } = this.#cassette(cassette);
    const file = files.get(name) ?? new CachedTrajectory(`${this.dir}/${cassette}/${name}`);
    files.set(name, file);
    return file;
  }

  /** A cassette stays for a while, as the next take is likely to want it. */
  release(cassette: string, only?: string): void {
    const cached = this.#cassettes.get(cassette);
    const file = only && cached?.files.get(only);
    if (file && !file.bytes.length && !file.pending.length) cached?.files.delete(only);
    if (cached && !only) cached.releasedAt = Date.now();
    for (const [name, { releasedAt }] of only || this.#dirty.size ? [] : this.#cassettes)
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
    const { map } = this.#cassette(cassette);
    const values = [...map.position, name, createHash('sha1').update(before).digest('hex'), after, cassette];
    const [isDone, changes] = await this.redis.run<[number, Changes]>(SWAP, [...map.keys, NAMES], values);
    await map.take(changes);
    return !!isDone;
  }

  #cassette(name: string): Cassette {
    let cassette = this.#cassettes.get(name);
    if (!cassette) {
      const files = new Map<string, CachedTrajectory>();
      const map = new RedisMap(this.redis, `cassette:${name}`, {
        reset: () => {
          for (const file of files.values()) file.set(NOTHING);
          this.onNews?.(name);
        },
        set: (file, bytes) => {
          this.read(name, file).set(bytes);
          this.onNews?.(name);
        },
      });
      cassette = { map, files };
      this.#cassettes.set(name, cassette);
    }
    cassette.releasedAt = undefined;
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

  /** A swap that fails has lost to another writer, and has read what that one wrote. */
  async #writeFile(file: CachedTrajectory): Promise<void> {
    const { cassette, file: name } = file.pending[0] as Change;
    for (let isDone = false; !isDone; ) {
      const count = file.pending.length;
      if (file.damage) {
        for (const change of file.pending.splice(0)) this.commit({ ...change, file: `more-${name}` });
        this.#dirty.delete(file);
        return this.#writeFile(this.read(cassette, `more-${name}`));
      }
      file.sent = file.recordings.length ? Buffer.from(printTrajectory(file.recordings)) : NOTHING;
      isDone = await this.swap(cassette, name, file.bytes, file.sent);
      if (isDone) file.pending.splice(0, count);
    }
    if (!file.pending.length) this.#dirty.delete(file);
  }
}
