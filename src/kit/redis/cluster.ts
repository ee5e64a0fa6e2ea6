import { setTimeout as sleep } from 'node:timers/promises';
import { RepriseError } from '../../core/error.js';
import type { Exchange } from '../../core/exchange.js';
import { GRACE_MS, type Studio } from '../../take/studio.js';
import { closedTake, type Take } from '../../take/take.js';
import type { Report, Tally } from '../../take/tally.js';
import { DEAD_AFTER_MS, Fleet } from './fleet.js';
import { LocalKeeper } from './local-keeper.js';
import type { RedisStore } from './redis-store.js';
import { SharedKeeper, valuesKey } from './shared-keeper.js';
import { OPTIONS_FIELD } from './take-state.js';

const BEAT_MS = 250;
/** Idle takes are looked at on one beat in this many. */
const IDLE_BEATS = 20;
const INDEX_KEPT_MS = 30_000;

/** Opens this replica's copy of a take from what another has shared. */
type Reopen = (id: string, options: string) => Take;

/** Joins a proxy to a shared store and, if it is a `serve`, to the other replicas. */
export class Cluster {
  /** Told when the takes that URLs imply must be opened anew. */
  onNewFleet?: () => void;
  /** Of the takes that replicas share: all in a fleet, and none outside one. */
  readonly #keepers = new Map<Take, SharedKeeper>();
  readonly #closing = new Set<Take>();
  readonly #fleet: Fleet;
  #beats = 0;
  #timer?: NodeJS.Timeout;
  #writing?: NodeJS.Immediate;
  #isStopped = false;

  /** Replicas with the same `settings` share the takes that URLs imply. Without any, no take is shared. */
  constructor(
    private readonly store: RedisStore,
    private readonly studio: Studio,
    settings?: string,
  ) {
    this.#fleet = new Fleet(store, settings);
    store.onNews = (cassette, file) => this.#hear(cassette, file);
    store.onChange = () => {
      this.#writing ??= setImmediate(() => this.#writeChanges());
    };
    studio.watch({ closed: (take) => this.#forget(take) });
  }

  get isReady(): boolean {
    return this.#fleet.hasJoined && this.store.redis.isUp;
  }

  /** Throws if the store is down. */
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

  /** Ends this replica's part in each take, and leaves the takes open for the others. */
  async leave(graceMs?: number): Promise<void> {
    await Promise.allSettled([...this.#keepers.values()].map((keeper) => this.#leave(keeper, graceMs)));
  }

  /** Makes a take that has just been opened here known to all. `options` is what `Reopen` gets. */
  async share(take: Take, options: string): Promise<void> {
    await this.joined(false).catch(() => {});
    this.#keep(take, take.id);
    const keeper = this.#keepers.get(take);
    try {
      this.check();
      if (!keeper) return;
      if (this.studio.redactor.text(options) !== options) {
        const why =
          'The name or script of this take holds a secret, and other replicas would have to read it from the store.';
        throw new RepriseError('bad_request', `${why} Take it out, or give the script to each replica with --script.`);
      }
      keeper.state.set(['options'], options);
      await keeper.write();
      await keeper.pull();
    } catch (error) {
      await this.studio.close(take);
      throw error;
    }
  }

  async find(id: string, reopen: Reopen): Promise<Take> {
    const known = this.studio.takes.get(id);
    if (known) return known;
    const options =
      this.#fleet.name && (await this.store.redis.call((redis) => redis.hget(valuesKey(id), OPTIONS_FIELD)));
    if (!options) throw closedTake();
    return this.studio.takes.get(id) ?? this.#keep(reopen(id, options), id).take;
  }

  /** With `isFresh`, asks again which replicas live. */
  async joined(isFresh: boolean): Promise<void> {
    if (!this.#fleet.hasJoined || isFresh) await this.#join();
  }

  /** Readies a take for a request. */
  async admit(take: Take, { route, isMcp }: { route: string; isMcp?: boolean }, isSocket: boolean): Promise<void> {
    const keeper = this.#keepers.get(take) ?? this.#keep(take, `${this.#fleet.name}:${take.index.cassette}`);
    // A channel's messages take no turns, so it catches up when it opens.
    if (isMcp || isSocket) await this.#inTurn(keeper, () => this.#openChannel(take, isMcp ? route : undefined));
  }

  /** Of a take on all replicas. */
  async tally(take: Take): Promise<Tally> {
    return (await this.#upToDate(take))?.tally() ?? take.tally;
  }

  /** Of a take on all replicas. Undefined if it has grown too long on any of them. */
  async journal(take: Take): Promise<Exchange[] | undefined> {
    const keeper = await this.#upToDate(take);
    return keeper ? keeper.journal() : take.journal;
  }

  /** Closes a take on all replicas, once their live calls have ended. Undefined if it is not shared. */
  async close(take: Take): Promise<Report | undefined> {
    const keeper = this.#keepers.get(take);
    if (!keeper) return undefined;
    await keeper.pull();
    // A close that was cut short can be made again.
    if (!keeper.state.get('closed')) await this.#inTurn(keeper, () => keeper.state.set(['closed'], 'yes'));
    else if (!keeper.isThere) throw closedTake();
    this.#closing.add(take);
    try {
      const deadline = Date.now() + GRACE_MS + DEAD_AFTER_MS;
      const isAwaited = (replica: string): boolean => this.#fleet.living.has(replica) && Date.now() < deadline;
      await Promise.all([keeper.saved(), keeper.state.busyReplicas().length && this.#join()]);
      while (keeper.state.busyReplicas().some(isAwaited)) await sleep(20).then(() => keeper.pull());
      if (keeper.state.busyReplicas().length) {
        take.tally.leftOut('replica', `cassette "${take.cassette}": a replica died with a call under way`);
        await this.store.adopt();
      }
      keeper.hasChannels = false;
      await take.settle(GRACE_MS);
      const tally = await keeper.tally();
      await keeper.remove();
      await this.studio.close(take);
      return tally.report();
    } finally {
      this.#closing.delete(take);
    }
  }

  #writeChanges(): void {
    this.#writing = undefined;
    // A replica that finds a new recording must know which take has used it. What fails here is tried again.
    for (const keeper of this.#keepers.values()) if (keeper.state.fields.size) keeper.write()?.catch(() => {});
    this.store.flush().catch(() => {});
  }

  /** Undefined if the take is not shared. */
  async #upToDate(take: Take): Promise<SharedKeeper | undefined> {
    const keeper = this.#keepers.get(take);
    if (!keeper) return undefined;
    await keeper.pull();
    if (keeper.isOver) throw closedTake();
    return keeper;
  }

  /** A replica indexes a cassette whole, so the index stays a while for the next take. */
  #forget(take: Take): void {
    if (!this.#keepers.delete(take)) return;
    const index = this.studio.index(take.cassette, take.options.rules);
    setTimeout(() => this.studio.release(index), INDEX_KEPT_MS).unref();
  }

  /** Told which file has changed, an index need not look at all the others. */
  #hear(cassette: string, file?: string): void {
    const indexes = file ? [...this.studio.takes.values()].flatMap((take) => take.indexes) : [];
    const index = indexes.find((each) => each.cassette === cassette);
    if (index && file) index.load(file);
    else this.studio.distrust(cassette);
  }

  #keep(take: Take, name: string): LocalKeeper {
    const shared = this.#fleet.name ? new SharedKeeper(take, this.store, name) : undefined;
    if (shared) this.#keepers.set(take, shared);
    // A local keeper has no state, so each request may have a new one.
    const keeper = shared ?? new LocalKeeper(take, this.store);
    take.keeper = keeper;
    return keeper;
  }

  #inTurn(keeper: LocalKeeper, step: () => unknown): Promise<unknown> {
    return new Promise((resolve, reject) => keeper.turn(() => resolve(step()), reject));
  }

  /** From here on, a replica that closes the take waits for our part of its report. */
  #openChannel(take: Take, mcpRoute?: string): void {
    const keeper = this.#keepers.get(take);
    if (!keeper) return;
    if (mcpRoute) this.#claim(keeper, mcpRoute);
    keeper.hasChannels = true;
  }

  /** What an MCP server has been told decides its next answer, and only one replica knows that. */
  #claim(keeper: SharedKeeper, route: string): void {
    const [owner, { replica }] = [keeper.state.get('mcp', route), this.store];
    if (owner && owner !== replica && this.#fleet.living.has(owner)) {
      const advice = 'Have the load balancer send all requests for one /mcp/NAME URL to the same replica.';
      throw new RepriseError('bad_request', `In this take, another replica serves the MCP server ${route}. ${advice}`);
    }
    keeper.state.set(['mcp', route], replica);
  }

  async #join(): Promise<void> {
    if (!(await this.#fleet.join())) return;
    // While we were cut off, new replicas began afresh. Their takes count.
    const implied = [...this.#keepers.keys()].filter(({ repeats }) => !repeats.isOnePass);
    this.onNewFleet?.();
    for (const take of implied) void this.studio.close(take);
  }

  /** Shows that we live, saves what is left over, and ends our part in takes that are over. */
  async #beat(): Promise<void> {
    const checksIdle = this.#beats++ % IDLE_BEATS === 0;
    try {
      await this.#join();
      await Promise.all([...this.#keepers.values()].map((keeper) => this.#tend(keeper, checksIdle)));
      await this.store.adopt();
    } catch {
      // Requests report it, and the next beat tries again.
    }
    if (!this.#isStopped) this.#timer = setTimeout(() => this.#beat(), BEAT_MS).unref();
  }

  async #tend(keeper: SharedKeeper, checksIdle: boolean): Promise<void> {
    const { take } = keeper;
    if (this.#closing.has(take)) return;
    const isBusy = take.ongoing.size > 0 || keeper.hasChannels;
    const isOpening = keeper.state.fields.has(OPTIONS_FIELD);
    if (isBusy || checksIdle) {
      await keeper.pull();
      if (keeper.isOver && !isOpening) return void this.#leave(keeper).catch(() => {});
    }
    await keeper.write();
    if (checksIdle && (!take.repeats.isOnePass || take.ongoing.size)) await keeper.touch();
  }

  async #leave(keeper: SharedKeeper, graceMs = GRACE_MS): Promise<void> {
    const { take } = keeper;
    if (this.#closing.has(take)) return;
    this.#closing.add(take);
    try {
      await take.settle(graceMs);
      keeper.hasChannels = false;
      // Which rules of a script went unused is known only to the replica that closes the take.
      for (const line of take.options.script?.unapplied() ?? []) take.tally.unused.delete(line);
      if (keeper.isThere) await keeper.saved();
      await this.studio.close(take);
    } finally {
      this.#closing.delete(take);
    }
  }
}
