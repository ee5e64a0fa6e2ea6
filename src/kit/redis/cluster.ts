import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster, Reopen } from '../../app/shared-store.js';
import { RepriseError } from '../../core/error.js';
import type { Exchange } from '../../core/exchange.js';
import { GRACE_MS, type Run } from '../../take/run.js';
import { closedTake, type Take } from '../../take/take.js';
import type { Report, Tally } from '../../take/tally.js';
import type { WatchedTake } from '../../take/watcher.js';
import { DEAD_AFTER_MS, Fleet } from './fleet.js';
import { LocalTakeSync } from './local-take-sync.js';
import type { RedisStore } from './redis-store.js';
import { SharedTakeSync, valuesKey } from './shared-take-sync.js';
import { OPTIONS_FIELD } from './take-state.js';

const BEAT_MS = 250;
/** Idle takes are looked at on one beat in this many. */
const IDLE_BEATS = 20;
const INDEX_KEPT_MS = 30_000;

/** Joins a proxy to a shared store and, if it is a `serve`, to the other replicas. */
export class RedisCluster implements Cluster {
  onReset?: () => void;
  /** One for each take that replicas share. Empty unless this proxy is in a fleet. */
  readonly #syncs = new Map<WatchedTake, SharedTakeSync>();
  readonly #closing = new Set<Take>();
  readonly #fleet: Fleet;
  #beats = 0;
  #timer?: NodeJS.Timeout;
  #writing?: NodeJS.Immediate;
  #isStopped = false;

  constructor(
    private readonly store: RedisStore,
    private readonly run: Run,
    settings?: string,
  ) {
    this.#fleet = new Fleet(store, settings);
    store.onNews = (cassette, file) => this.#hear(cassette, file);
    store.onChange = () => {
      this.#writing ??= setImmediate(() => this.#writeChanges());
    };
    run.watch({ closed: (take) => this.#forget(take) });
  }

  get isReady(): boolean {
    return this.#fleet.hasJoined && this.store.redis.isUp;
  }

  check(): void {
    this.store.redis.check();
  }

  /** A replica waits for its store to come up; anything else has no use without it. */
  async start(): Promise<void> {
    if (!this.#fleet.name) this.check();
    await this.#beat();
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    await this.#fleet.leave();
    this.store.redis.close();
  }

  async leave(graceMs?: number): Promise<void> {
    await Promise.allSettled([...this.#syncs.values()].map((sync) => this.#leave(sync, graceMs)));
  }

  async share(take: Take, options: string): Promise<void> {
    await this.joined(false).catch(() => {});
    this.#attach(take, take.id);
    const sync = this.#syncs.get(take);
    try {
      this.check();
      if (!sync) return;
      if (this.run.redactor.text(options) !== options) {
        const why =
          'The name or script of this take holds a secret, and other replicas would have to read it from the store.';
        throw new RepriseError('bad_request', `${why} Take it out, or give the script to each replica with --script.`);
      }
      sync.state.set(['options'], options);
      await sync.write();
      await sync.pull();
    } catch (error) {
      await this.run.close(take);
      throw error;
    }
  }

  async find(id: string, reopen: Reopen): Promise<Take> {
    const known = this.run.takes.get(id);
    if (known) return known;
    const options =
      this.#fleet.name && (await this.store.redis.call((redis) => redis.hget(valuesKey(id), OPTIONS_FIELD)));
    if (!options) throw closedTake();
    const take = await reopen(id, options);
    // Another request may have reopened it meanwhile.
    return take.keeper ? take : this.#attach(take, id).take;
  }

  async joined(isFresh: boolean): Promise<void> {
    if (!this.#fleet.hasJoined || isFresh) await this.#join();
  }

  async admit(take: Take, { route, isMcp }: { route: string; isMcp?: boolean }, isSocket: boolean): Promise<void> {
    const sync = this.#syncs.get(take) ?? this.#attach(take, `${this.#fleet.name}:${take.index.cassette}`);
    // A channel's messages take no turns, so it catches up when it opens.
    if (isMcp || isSocket) await this.#inTurn(sync, () => this.#openChannel(take, isMcp ? route : undefined));
  }

  async tally(take: Take): Promise<Tally> {
    return (await this.#upToDate(take))?.tally() ?? take.tally;
  }

  async journal(take: Take): Promise<Exchange[] | undefined> {
    const sync = await this.#upToDate(take);
    return sync ? sync.journal() : take.journal;
  }

  async close(take: Take): Promise<Report | undefined> {
    const sync = this.#syncs.get(take);
    if (!sync) return undefined;
    await sync.pull();
    // A close that was cut short can be made again.
    if (!sync.state.get('closed')) await this.#inTurn(sync, () => sync.state.set(['closed'], 'yes'));
    else if (!sync.isThere) throw closedTake();
    this.#closing.add(take);
    try {
      const deadline = Date.now() + GRACE_MS + DEAD_AFTER_MS;
      const isAwaited = (replica: string): boolean => this.#fleet.living.has(replica) && Date.now() < deadline;
      await Promise.all([sync.saved(), sync.state.busyReplicas().length && this.#join()]);
      while (sync.state.busyReplicas().some(isAwaited)) await sleep(20).then(() => sync.pull());
      if (sync.state.busyReplicas().length) {
        take.tally.leftOut('replica', `cassette "${take.cassette}": a replica died with a call under way`);
        await this.store.adopt();
      }
      sync.hasChannels = false;
      await take.settle(GRACE_MS);
      const tally = await sync.tally();
      await sync.remove();
      await this.run.close(take);
      return tally.report();
    } finally {
      this.#closing.delete(take);
    }
  }

  #writeChanges(): void {
    this.#writing = undefined;
    // A replica that finds a new recording must know which take has used it. What fails here is tried again.
    for (const sync of this.#syncs.values()) if (sync.state.fields.size) sync.write()?.catch(() => {});
    this.store.flush().catch(() => {});
  }

  /** Undefined if the take is not shared. */
  async #upToDate(take: Take): Promise<SharedTakeSync | undefined> {
    const sync = this.#syncs.get(take);
    if (!sync) return undefined;
    await sync.pull();
    if (sync.isOver) throw closedTake();
    return sync;
  }

  /** A replica indexes a cassette whole, so the index stays a while for the next take. */
  #forget(take: WatchedTake): void {
    if (!this.#syncs.delete(take)) return;
    const index = this.run.index(take.cassette, take.options.rules);
    setTimeout(() => this.run.release(index), INDEX_KEPT_MS).unref();
  }

  /** Told which file has changed, an index need not look at all the others. */
  #hear(cassette: string, file?: string): void {
    const indexes = file ? [...this.run.takes.values()].flatMap((take) => take.indexes) : [];
    const index = indexes.find((each) => each.cassette === cassette);
    if (index && file) index.load(file);
    else this.run.distrust(cassette);
  }

  #attach(take: Take, name: string): LocalTakeSync {
    const shared = this.#fleet.name ? new SharedTakeSync(take, this.store, name) : undefined;
    if (shared) this.#syncs.set(take, shared);
    // A local sync has no state, so each request may have a new one.
    const sync = shared ?? new LocalTakeSync(take, this.store);
    take.keeper = sync;
    return sync;
  }

  #inTurn(sync: LocalTakeSync, step: () => unknown): Promise<unknown> {
    return new Promise((resolve, reject) => sync.turn(() => resolve(step()), reject));
  }

  /** From here on, a replica that closes the take waits for our part of its report. */
  #openChannel(take: Take, mcpRoute?: string): void {
    const sync = this.#syncs.get(take);
    if (!sync) return;
    if (mcpRoute) this.#claim(sync, mcpRoute);
    sync.hasChannels = true;
  }

  /** What an MCP server has been told decides its next answer, and only one replica knows that. */
  #claim(sync: SharedTakeSync, route: string): void {
    const [owner, { replica }] = [sync.state.get('mcp', route), this.store];
    if (owner && owner !== replica && this.#fleet.living.has(owner)) {
      const advice = 'Have the load balancer send all requests for one /mcp/NAME URL to the same replica.';
      throw new RepriseError('bad_request', `In this take, another replica serves the MCP server ${route}. ${advice}`);
    }
    sync.state.set(['mcp', route], replica);
  }

  async #join(): Promise<void> {
    if (!(await this.#fleet.join())) return;
    // New replicas formed a new fleet while this one was cut off, so its takes give way to theirs.
    const implied = [...this.#syncs.values()].map(({ take }) => take).filter(({ repeats }) => !repeats.isOnePass);
    this.onReset?.();
    for (const take of implied) void this.run.close(take);
  }

  /** Shows that we live, saves what is left over, and ends our part in takes that are over. */
  async #beat(): Promise<void> {
    const checksIdle = this.#beats++ % IDLE_BEATS === 0;
    try {
      await this.#join();
      await Promise.all([...this.#syncs.values()].map((sync) => this.#maintain(sync, checksIdle)));
      await this.store.adopt();
    } catch {
      // Requests report it, and the next beat tries again.
    }
    if (!this.#isStopped) this.#timer = setTimeout(() => this.#beat(), BEAT_MS).unref();
  }

  async #maintain(sync: SharedTakeSync, checksIdle: boolean): Promise<void> {
    const { take } = sync;
    if (this.#closing.has(take)) return;
    const isBusy = take.ongoing.size > 0 || sync.hasChannels;
    const isOpening = sync.state.fields.has(OPTIONS_FIELD);
    if (isBusy || checksIdle) {
      await sync.pull();
      if (sync.isOver && !isOpening) return void this.#leave(sync).catch(() => {});
    }
    await sync.write();
    if (checksIdle && (!take.repeats.isOnePass || take.ongoing.size)) await sync.touch();
  }

  async #leave(sync: SharedTakeSync, graceMs = GRACE_MS): Promise<void> {
    const { take } = sync;
    if (this.#closing.has(take)) return;
    this.#closing.add(take);
    try {
      await take.settle(graceMs);
      sync.hasChannels = false;
      // Which rules of a script went unused is known only to the replica that closes the take.
      for (const line of take.options.script?.unapplied() ?? []) take.tally.unused.delete(line);
      if (sync.isThere) await sync.saved();
      await this.run.close(take);
    } finally {
      this.#closing.delete(take);
    }
  }
}
