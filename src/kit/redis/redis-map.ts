import type { RedisConnection } from './redis-connection.js';

/** The size limit of one command, which its last value may exceed. It keeps each command under the timeout on a slow link. */
export const PAGE = { fields: 200, bytes: 256 << 10 };

/**
 * For scripts whose first keys are a map's. `put` sets a field, or deletes it if the value is empty. `changes` gives
 * the epoch, the version reached, whether there is more, and the fields and values that are newer than a version.
 */
export const LUA_MAP = `
local function put(field, value)
  if redis.call('HEXISTS', KEYS[1], 'epoch') == 0 then
    redis.call('HSET', KEYS[1], 'epoch', table.concat(redis.call('TIME'), '.'))
  end
  if value == '' then redis.call('HDEL', KEYS[2], field) else redis.call('HSET', KEYS[2], field, value) end
  redis.call('ZADD', KEYS[3], redis.call('HINCRBY', KEYS[1], 'version', 1), field)
end
local function changes(known, since)
  local epoch = redis.call('HGET', KEYS[1], 'epoch') or ''
  if epoch ~= known or epoch == '' then since = '0' end
  local newer = redis.call('ZRANGEBYSCORE', KEYS[3], '(' .. since, '+inf', 'WITHSCORES', 'LIMIT', 0, ${PAGE.fields})
  local fields, bytes, reached = {}, 0, since
  for i = 1, #newer, 2 do
    local value = redis.call('HGET', KEYS[2], newer[i]) or ''
    fields[#fields + 1], bytes, reached = { newer[i], value }, bytes + #value, newer[i + 1]
    if bytes >= ${PAGE.bytes} then break end
  end
  local hasMore = #fields == ${PAGE.fields} or #fields < #newer / 2
  return { epoch, tonumber(reached), hasMore and 1 or 0, fields }
end
`;
const READ = `${LUA_MAP} return changes(ARGV[1], ARGV[2])`;

export type Changes = [epoch: Buffer, version: number, hasMore: number, fields: [Buffer, Buffer][]];

interface MapReader {
  /** All that was read before is void: every field follows. */
  reset(): void;
  /** An empty value means that the field is gone. */
  set(field: string, value: Buffer): void;
}

/** A hash in Redis whose fields have versions, so that a reader fetches only what has changed. */
export class RedisMap {
  readonly keys: string[];
  #epoch = '';
  #version = 0;
  #era = 0;

  constructor(
    private readonly redis: RedisConnection,
    name: string,
    private readonly reader: MapReader,
  ) {
    this.keys = ['meta', 'values', 'versions'].map((part) => `reprise:${part}:${name}`);
  }

  /** The arguments of `changes`. */
  get position(): [string, number] {
    return [this.#era === this.redis.era ? this.#epoch : '', this.#version];
  }

  async pull(): Promise<void> {
    await this.take(await this.redis.run<Changes>(READ, this.keys, this.position));
  }

  /** Replies come in the order of their commands, so a later one never holds older values. */
  async take([epoch, version, hasMore, fields]: Changes): Promise<void> {
    if (String(epoch) !== this.#epoch || this.#era !== this.redis.era) this.reader.reset();
    [this.#epoch, this.#version, this.#era] = [String(epoch), version, this.redis.era];
    for (const [field, value] of fields) this.reader.set(String(field), value);
    if (hasMore) await this.pull();
  }
}
