import type { Environment } from '../core/exchange.js';
import { DUMMY_KEY } from '../upstream/routes.js';
import type { ControlClient, RemoteTake } from './client.js';

/** The name is the message: a client that misses is told it. */
const OVERLAP = 'tests overlap, so use reprise.baseUrl() or reprise.env in place of process.env';

/** A test that has a take, or is waiting for it. */
export interface Member {
  take?: RemoteTake;
  /** How many stray requests were known when it began. */
  strays: number;
}

/** An empty cassette in replay. It cannot go live, and it counts what an agent would swallow. */
interface DeadEnd {
  opening: Promise<RemoteTake>;
  take?: RemoteTake;
  strays: number;
}

/** Points a worker's variables at its one running test, and at a dead end while there are several. */
export class Ambient {
  /** Where the variables point now. */
  current?: RemoteTake;
  readonly #members = new Set<Member>();
  readonly #dummies: Record<string, string> = {};
  #deadEnd?: DeadEnd;
  #saved: [Environment, string, string | undefined][] = [];

  constructor(private readonly environments: () => Environment[]) {}

  /** A test counts from before its take is open, so that tests which start together never see each other's. */
  join(): Member {
    const member = { strays: this.#deadEnd?.strays ?? 0 };
    this.#members.add(member);
    return member;
  }

  async enter(member: Member, take: RemoteTake, client: ControlClient): Promise<void> {
    member.take = take;
    // A take leaves out a dummy key that is set already, though it may be set only until another test ends.
    for (const [name, value] of Object.entries(take.env)) if (value === DUMMY_KEY) this.#dummies[name] = value;
    if (this.#members.size > 1) {
      this.#deadEnd ??= { opening: client.open({ cassette: OVERLAP, mode: 'replay' }), strays: 0 };
      const deadEnd = this.#deadEnd;
      deadEnd.take = await deadEnd.opening;
    }
    this.#point();
  }

  /** The variables change at once. Resolves to whether a request met the dead end while this test ran. */
  async leave(member: Member): Promise<boolean> {
    const deadEnd = this.#deadEnd;
    this.#members.delete(member);
    const isLast = !this.#members.size;
    if (isLast) this.#deadEnd = undefined;
    this.#point();
    if (!deadEnd) return false;
    // In turn, so that the last test does not close it under another's question.
    const asking = deadEnd.opening.then(async (take) => {
      const { counts } = await (isLast ? take.close(deadEnd.strays ? 'failed' : 'passed') : take.report());
      deadEnd.strays = counts.missed;
      return take;
    });
    deadEnd.opening = asking;
    await asking;
    return deadEnd.strays > member.strays;
  }

  /** A take's variables, with no dummy in place of a key that `own` has. */
  variables(take: RemoteTake, own: Environment): Record<string, string> {
    const entries = Object.entries({ ...this.#dummies, ...take.env });
    return Object.fromEntries(entries.filter(([name, value]) => value !== DUMMY_KEY || (own[name] || value) === value));
  }

  #point(): void {
    const [first, second] = this.#members;
    const target = (second ? undefined : first?.take) ?? this.#deadEnd?.take;
    if (target === this.current) return;
    for (const [env, name, value] of this.#saved) {
      if (value === undefined) delete env[name];
      else env[name] = value;
    }
    this.#saved = [];
    this.current = target;
    if (!target) return;
    for (const env of new Set(this.environments())) {
      for (const [name, value] of Object.entries(this.variables(target, env))) {
        this.#saved.push([env, name, env[name]]);
        env[name] = value;
      }
    }
  }
}
