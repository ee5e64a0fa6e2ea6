import type { Environment } from '../core/exchange.js';
import { DUMMY_KEY } from '../upstream/routes.js';
import type { ControlClient, RemoteTake } from './client.js';
import { Caller, router } from './router.js';

/** The name is the message: a client that misses is told it. */
const OVERLAP = 'tests overlap, so use reprise.baseUrl() or reprise.env in place of process.env';

/** A test that has a take, or is waiting for it. */
export class Member extends Caller {
  declare take?: RemoteTake;
  /** How many stray requests were known when it began. */
  strays = 0;
}

/** An empty cassette in replay. It cannot go live, and it counts what a subprocess would swallow. */
interface DeadEnd {
  opening: Promise<RemoteTake>;
  take?: RemoteTake;
  strays: number;
}

/** Points a worker's variables at its one running test, and at a dead end while there are several. */
export class Ambient {
  /** Where the variables point now. */
  #current?: RemoteTake;
  readonly #dummies: Record<string, string> = {};
  #deadEnd?: DeadEnd;
  #outside?: RemoteTake;
  #saved: { env: Environment; name: string; before?: string; ours: string }[] = [];
  /** With the set-up line: says which variables lead to a server of the suite's own, and so stay. */
  isSuitesOwn?: (name: string, value?: string) => boolean;

  constructor(private readonly environments: () => Environment[]) {}

  /** With the set-up line, they lead to this take between tests, for the subprocesses of a hook. */
  setOutside(take?: RemoteTake): void {
    this.#outside = take;
    this.#point();
  }

  join(member: Member): void {
    member.strays = this.#deadEnd?.strays ?? 0;
    router.add(member);
  }

  async enter(member: Member, take: RemoteTake, client: ControlClient): Promise<void> {
    member.take = take;
    router.noteTake(take, member);
    // A take leaves out a dummy key that is set already, though it may be set only until another test ends.
    for (const [name, value] of Object.entries(take.env)) if (value === DUMMY_KEY) this.#dummies[name] = value;
    if (router.running.length > 1) {
      this.#deadEnd ??= { opening: client.open({ cassette: OVERLAP, mode: 'replay' }), strays: 0 };
      const deadEnd = this.#deadEnd;
      deadEnd.take = await deadEnd.opening;
      router.noteBase(deadEnd.take.url);
    }
    this.#point();
  }

  /** The variables change at once. Resolves to whether a request that belonged to no test was refused while it ran. */
  async leave(member: Member): Promise<boolean> {
    const deadEnd = this.#deadEnd;
    router.remove(member);
    const isLast = !router.running.length;
    if (isLast) this.#deadEnd = undefined;
    this.#point();
    if (!deadEnd) return member.hasStrayed;
    // In turn, so that the last test does not close it under another's question.
    const asking = deadEnd.opening.then(async (take) => {
      const { counts } = await (isLast ? take.close(deadEnd.strays ? 'failed' : 'passed') : take.report());
      deadEnd.strays = counts.missed;
      return take;
    });
    deadEnd.opening = asking;
    await asking;
    return member.hasStrayed || deadEnd.strays > member.strays;
  }

  /** A take's variables, with no dummy in place of a key that `own` has. */
  variables(take: RemoteTake, own: Environment): Record<string, string> {
    const entries = Object.entries({ ...this.#dummies, ...take.env });
    return Object.fromEntries(entries.filter(([name, value]) => value !== DUMMY_KEY || (own[name] || value) === value));
  }

  #point(): void {
    const [first, second] = router.running as Member[];
    const target = (second ? undefined : first?.take) ?? this.#deadEnd?.take ?? this.#outside;
    if (target === this.#current) return;
    for (const { env, name, before, ours } of this.#saved) {
      if (env[name] !== ours && this.isSuitesOwn?.(name, env[name])) continue;
      if (before === undefined) delete env[name];
      else env[name] = before;
    }
    this.#saved = [];
    this.#current = target;
    if (!target) return;
    for (const env of new Set(this.environments())) {
      for (const [name, value] of Object.entries(this.variables(target, env))) {
        if (this.isSuitesOwn?.(name, env[name])) continue;
        this.#saved.push({ env, name, before: env[name], ours: value });
        env[name] = value;
      }
    }
  }
}
