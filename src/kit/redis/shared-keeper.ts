import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Exchange } from '../../core/exchange.js';
import type { Binding } from '../../match/bindings.js';
import type { CassetteIndex } from '../../take/cassette-index.js';
import type { Miss } from '../../take/miss.js';
import { closedTake, type Take } from '../../take/take.js';
import type { Tally } from '../../take/tally.js';
import { LocalKeeper } from './local-keeper.js';
import { LUA_NOW } from './redis-connection.js';
import { type Changes, LUA_MAP, RedisMap } from './redis-map.js';
import type { RedisStore } from './redis-store.js';
import { inOrder, OPTIONS_FIELD, SCRIPT_FIELD, TakeState } from './take-state.js';

/** How long a replica that dies in its turn holds up the others. */
const LEASE_MS = 2000;
const LONGEST_WAIT_MS = 15_000;
/** A take that nobody has used for this long is gone. */
const IDLE_SECONDS = 3600;

/** One that had to wait goes next, so that a busy replica cannot starve it. */
const LEASE = `${LUA_MAP} ${LUA_NOW}
local ends, waiter, waits = unpack(redis.call('HMGET', KEYS[1], 'ends', 'waiter', 'waits'))
local mayGo = waiter == ARGV[3] or tonumber(waits or 0) < now
if tonumber(ends or 0) > now or not mayGo then
  if mayGo then redis.call('HSET', KEYS[1], 'waiter', ARGV[3], 'waits', now + 50) end
  return false
end
redis.call('HSET', KEYS[1], 'holder', ARGV[3], 'ends', now + ${LEASE_MS}, 'waits', 0)
redis.call('EXPIRE', KEYS[1], ${IDLE_SECONDS})
return changes(ARGV[1], ARGV[2])`;
/** With a lease, it writes only if nobody has taken that over, and gives it back. Exchanges are large, and lie apart. */
const WRITE = `${LUA_MAP}
if ARGV[1] ~= '' then
  if redis.call('HGET', KEYS[1], 'holder') ~= ARGV[1] then return 0 end
  redis.call('HSET', KEYS[1], 'ends', 0)
end
for i = 3, #ARGV, 2 do
  local notes = string.find(ARGV[i], '^%["exchange"') and KEYS[5] or KEYS[4]
  if i < 3 + 2 * ARGV[2] then put(ARGV[i], ARGV[i + 1]) else redis.call('HSET', notes, ARGV[i], ARGV[i + 1]) end
end
for _, key in ipairs(KEYS) do redis.call('EXPIRE', key, ${IDLE_SECONDS}) end
return 1`;

/** The indexes that have read their whole cassette. */
const loaded = new WeakSet<CassetteIndex>();

/** The key of a take's fields. */
export const valuesKey = (name: string): string => `reprise:values:take:${name}`;

/** Keeps one replica's copy of a take in step with the others. Requests are decided by one replica at a time. */
export class SharedKeeper extends LocalKeeper {
  readonly state: TakeState;
  /** True once it has served a channel, whose state is reported only when the take ends. */
  hasChannels = false;
  /** False if it has expired or been removed, as of the last time that it was read. */
  isThere = false;
  readonly #map: RedisMap;
  readonly #notesKey: string;
  readonly #journalKey: string;
  readonly #keys: string[];
  readonly #waiting: { decide(): void; refuse(error: unknown): void }[] = [];
  #isInTurn = false;
  #writing?: Promise<void>;
  #usedInTurn?: [string, number][];

  constructor(take: Take, store: RedisStore, name: string) {
    super(take, store);
    this.state = new TakeState(take, store.replica);
    this.#map = new RedisMap(store.redis, `take:${name}`, {
      reset: () => {
        this.isThere = false;
        if (!take.repeats.isOnePass) this.state.writeAgain();
      },
      set: (field, value) => {
        this.isThere ||= field === OPTIONS_FIELD;
        this.state.read(field, String(value));
      },
    });
    this.#notesKey = `reprise:notes:take:${name}`;
    this.#journalKey = `reprise:journal:take:${name}`;
    this.#keys = [...this.#map.keys, this.#notesKey, this.#journalKey];
  }

  /** As of the last time that it was read. */
  get isOver(): boolean {
    return this.take.repeats.isOnePass && (!this.isThere || !!this.state.get('closed'));
  }

  used(key: string, by: number): void {
    this.state.used(key, by);
    if (this.#usedInTurn) this.#usedInTurn.push([key, by]);
    else this.store.onChange?.();
  }

  bound(binding: Binding, isSharedPart: boolean): void {
    this.state.bound(binding, isSharedPart);
  }

  missed(miss: Miss): void {
    this.state.missed(miss);
  }

  pull(): Promise<void> {
    return this.#map.pull();
  }

  override turn(decide: () => void, refuse: (error: unknown) => void): void {
    this.#waiting.push({ decide, refuse });
    if (!this.#isInTurn) void this.#takeTurns();
  }

  /** The take comes first: a replica that finds a new recording must know that the take has used it. */
  override async saved(): Promise<void> {
    await (this.#writing ?? this.write());
    await Promise.all([this.write(), this.store.flush()]);
  }

  /** Writes what has changed. If that fails, it is kept for the next time. */
  write(lease = ''): Promise<void> | undefined {
    const { state, take, store } = this;
    state.collect(take.ongoing.size > 0 || this.hasChannels);
    if (!lease && !state.fields.size && !state.notes.size) return undefined;
    // What a turn has decided may be written only under its lease.
    if (!lease && this.#writing) return this.#writing.then(() => this.write());
    const [fields, notes] = [[...state.fields], [...state.notes]];
    return store.redis
      .run<number>(WRITE, this.#keys, [lease, fields.length, ...fields.flat(), ...notes.flat()])
      .then((isDone) => {
        if (!isDone) throw store.redis.failure('this replica was too slow, and another took over its turn');
        for (const [field, value] of fields) if (state.fields.get(field) === value) state.fields.delete(field);
        for (const [field, value] of notes) if (state.notes.get(field) === value) state.notes.delete(field);
      });
  }

  /** Keeps a take that is in use, though nothing changes in it, from expiring. */
  async touch(): Promise<void> {
    await this.store.redis.run(WRITE, this.#keys, ['', 0]);
  }

  /** Of all replicas. */
  async tally(): Promise<Tally> {
    await this.saved();
    return this.state.tally(await this.store.redis.call((redis) => redis.hgetall(this.#notesKey)));
  }

  /** Of all replicas, as far as they have saved it. It is fetched in pages, so that Redis goes on serving. */
  async journal(): Promise<Exchange[] | undefined> {
    await this.saved();
    if (this.state.get('no journal')) return undefined;
    const notes: Record<string, string> = {};
    let cursor = '0';
    do {
      const [next, page] = await this.store.redis.call((redis) => redis.hscan(this.#journalKey, cursor, 'COUNT', 50));
      for (let place = 0; place < page.length; place += 2) notes[page[place] as string] = page[place + 1] as string;
      cursor = next;
    } while (cursor !== '0');
    return inOrder(notes).map(([, text]) => JSON.parse(text));
  }

  async remove(): Promise<void> {
    await this.store.redis.call((redis) => redis.unlink(this.#keys));
  }

  /** All requests that are waiting share one turn. */
  async #takeTurns(): Promise<void> {
    this.#isInTurn = true;
    while (this.#waiting.length) {
      const requests = this.#waiting.splice(0);
      try {
        const lease = await this.#lease();
        const used: [string, number][] = [];
        const progress = this.take.script?.progress;
        this.#usedInTurn = used;
        for (const { decide, refuse } of requests) {
          try {
            if (this.isOver) throw closedTake();
            decide();
          } catch (error) {
            refuse(error);
          }
        }
        this.#usedInTurn = undefined;
        this.#writing = this.write(lease)?.finally(() => {
          this.#writing = undefined;
        });
        await this.#writing?.catch(() => {
          // No client gets what was decided, so it is there for their next try.
          for (const [key, by] of used) this.take.cursors.count(key, -by);
          if (this.take.script && progress) this.take.script.progress = progress;
          this.state.collect(true);
          this.state.fields.delete(SCRIPT_FIELD);
        });
      } catch (error) {
        for (const { refuse } of requests) refuse(error);
      }
    }
    this.#isInTurn = false;
  }

  /** Waits for the take's lease, and catches up. */
  async #lease(): Promise<string> {
    const { redis } = this.store;
    if (!loaded.has(this.take.index)) {
      // Reading a large cassette may take longer than a lease lasts.
      await this.syncCassettes();
      this.take.index.loadAll();
      loaded.add(this.take.index);
    }
    const [lease, start] = [randomUUID(), Date.now()];
    const ask = (): Promise<Changes | null> => redis.run(LEASE, this.#map.keys, [...this.#map.position, lease]);
    let [, changes] = await Promise.all([this.syncCassettes(), ask()]);
    for (let tries = 0; !changes; tries++) {
      if (Date.now() - start > LONGEST_WAIT_MS) throw redis.failure('other replicas keep this take busy');
      if (tries > 1) await sleep(Math.min(tries - 1, 20));
      changes = await ask();
    }
    await this.#map.take(changes);
    return lease;
  }
}
