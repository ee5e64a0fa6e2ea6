import { once } from 'node:events';
import { Redis } from 'ioredis';
import { messageOf, RepriseError } from '../../core/error.js';
import type { Log } from '../../core/log.js';

const TIMEOUT_MS = 3000;
const RECONNECT_MS = 200;
const CLOSED = 'the connection was closed';

/** The server's clock in ms, so that those of the replicas need not agree. */
export const LUA_NOW = `local time = redis.call('TIME') local now = time[1] * 1000 + math.floor(time[2] / 1000)`;

type Argument = string | number | Buffer;

/** One connection to Redis or Valkey. Nothing waits for it to come back: a command fails, and says why. */
export class RedisConnection {
  /** Without the password. */
  readonly name: string;
  /** Goes up with each new connection, behind which the data may be older than what was read before. */
  era = 0;
  readonly #redis: Redis;
  readonly #scripts = new Map<string, string>();
  #fault?: string = 'it has not answered yet';

  constructor(
    url: string,
    private readonly log?: Log,
  ) {
    const { hostname, port, pathname } = new URL(url);
    this.name = `redis:${hostname}:${port || 6379}/${pathname.slice(1) || 0}`;
    this.#redis = new Redis(url, {
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      maxRetriesPerRequest: 0,
      connectTimeout: TIMEOUT_MS,
      commandTimeout: TIMEOUT_MS,
      disconnectTimeout: 0,
      retryStrategy: () => RECONNECT_MS,
      // After a failover, the name leads to the new primary.
      reconnectOnError: ({ message }) => message.startsWith('READONLY'),
    });
    this.#redis.on('error', (error) => this.#lose(messageOf(error)));
    this.#redis.on('close', () => this.#lose(this.#fault ?? CLOSED));
    this.#redis.on('ready', () => void this.#probe());
  }

  get isUp(): boolean {
    return !this.#fault;
  }

  /** Waits for the first attempt to connect, however that ends. */
  async opened(): Promise<void> {
    await once(this.#redis, 'ready', { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => {});
    await this.#probe();
  }

  /** Throws if it is known to be down. */
  check(): void {
    if (this.#fault) throw this.failure(this.#fault);
  }

  failure(why: string): RepriseError {
    const advice = 'Nothing is replayed or goes live without it. Check the server and --store.';
    return new RepriseError('store_unavailable', `The store ${this.name} cannot be used: ${why}. ${advice}`);
  }

  async call<T>(command: (redis: Redis) => Promise<T>): Promise<T> {
    this.check();
    try {
      return await command(this.#redis);
    } catch (error) {
      if ((error as Error).name === 'ReplyError') throw this.failure(messageOf(error));
      // ioredis words a lost connection as advice on its own options.
      const isClosed = /enableOfflineQueue|maxRetriesPerRequest/.test(messageOf(error));
      this.#lose(this.#fault ?? (isClosed ? CLOSED : messageOf(error)));
      // A server that has gone silent may have left the connection open.
      if (this.#redis.status === 'ready') this.#redis.disconnect(true);
      throw this.failure(this.#fault as string);
    }
  }

  /** Runs a Lua script. The strings in its result are buffers. */
  run<T>(lua: string, keys: string[], values: Argument[]): Promise<T> {
    const name = this.#scripts.get(lua) ?? `script${this.#scripts.size}`;
    if (!this.#scripts.has(lua)) this.#redis.defineCommand(name, { lua });
    this.#scripts.set(lua, name);
    type Scripts = Record<string, (all: Argument[]) => Promise<T>>;
    return this.call(
      (redis) => (redis as unknown as Scripts)[`${name}Buffer`]?.([keys.length, ...keys, ...values]) as Promise<T>,
    );
  }

  close(): void {
    this.#fault = 'this proxy has stopped';
    this.#redis.disconnect();
  }

  /** The client goes on in database 0 if the one in the URL does not exist. */
  async #probe(): Promise<void> {
    if (this.#redis.status !== 'ready') return;
    try {
      await this.#redis.select(this.#redis.options.db ?? 0);
      if (!this.#fault) return;
      if (this.era > 0) this.log?.info({}, `the store ${this.name} is back`);
      this.era++;
      this.#fault = undefined;
    } catch (error) {
      this.#lose(messageOf(error));
      if (this.#redis.status === 'ready' && (error as Error).name !== 'ReplyError') this.#redis.disconnect(true);
    }
  }

  #lose(why: string): void {
    if (!this.#fault) this.log?.error({}, this.failure(why).message);
    this.#fault = why.replace(/\.$/, '');
  }
}
