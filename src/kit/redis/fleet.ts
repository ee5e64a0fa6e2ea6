import { randomBytes } from 'node:crypto';
import { digest } from '../../core/digest.js';
import { LUA_NOW } from './redis-connection.js';
import { REPLICAS, type RedisStore } from './redis-store.js';

export const DEAD_AFTER_MS = 4000;

/** The fleet's name lasts as long as any of its replicas lives. Returns that name and all live replicas. */
const BEAT = `${LUA_NOW}
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
redis.call('ZADD', KEYS[1], now + ${DEAD_AFTER_MS}, ARGV[1])
local fleet = ARGV[2]
if fleet ~= '' then
  redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', now)
  if redis.call('ZCARD', KEYS[2]) > 0 then fleet = redis.call('GET', KEYS[3]) or fleet end
  redis.call('SET', KEYS[3], fleet, 'PX', ${DEAD_AFTER_MS})
  redis.call('ZADD', KEYS[2], now + ${DEAD_AFTER_MS}, ARGV[1])
end
return { fleet, redis.call('ZRANGE', KEYS[1], 0, -1) }`;

/** Tracks which replicas of a store are alive. Those with the same `settings` form a fleet, and share its name. */
export class Fleet {
  /** Empty without settings. */
  name: string;
  living = new Set<string>();
  hasJoined = false;
  readonly #keys: string[];

  constructor(
    private readonly store: RedisStore,
    settings?: string,
  ) {
    this.name = settings ? randomBytes(6).toString('hex') : '';
    this.#keys = [REPLICAS, ...['members', 'fleet'].map((part) => `reprise:${part}:${digest(settings ?? '')}`)];
  }

  /** Shows that we live, and learns who else does. Returns true if the name has changed. */
  async join(): Promise<boolean> {
    const { redis, replica } = this.store;
    const [name, living] = await redis.run<[Buffer, Buffer[]]>(BEAT, this.#keys, [replica, this.name]);
    const isNew = String(name) !== this.name;
    [this.name, this.living, this.hasJoined] = [String(name), new Set(living.map(String)), true];
    return isNew;
  }

  async leave(): Promise<void> {
    const { redis, replica } = this.store;
    await Promise.allSettled(this.#keys.slice(0, 2).map((key) => redis.call((client) => client.zrem(key, replica))));
  }
}
