import { RepriseError } from '../core/error.js';
import {
  type Exchange,
  MCP,
  type Mode,
  type Recording,
  type Reply,
  type Request,
  type World,
} from '../core/exchange.js';
import { heapFull } from '../core/memory.js';
import { MODE_TABLE } from '../core/mode-table.js';
import { withoutQuery } from '../core/query.js';
import { totalOf } from '../core/step.js';
import { dialectOf, isGeneration } from '../dialects/choose.js';
import { answerOf } from '../dialects/conversation.js';
import { type Binding, Bindings } from '../match/bindings.js';
import type { Side } from '../match/comparison.js';
import type { Scan } from '../match/fingerprint.js';
import type { Rule } from '../match/rules.js';
import type { Redactor } from '../redact/redactor.js';
import type { CheckedScript } from '../script/script.js';
import { ScriptState } from '../script/script-state.js';
import { isModelApi, withParsedBody } from '../trajectory/model-api.js';
import { ROUTES } from '../upstream/routes.js';
import type { ReplySink } from '../wire/reply-sink.js';
import type { CassetteIndex } from './cassette-index.js';
import { Cursors, type Match } from './cursors.js';
import type { Entry } from './entry.js';
import { EventStreams } from './event-streams.js';
import type { Fork } from './fork.js';
import { KeptConversations } from './kept-conversations.js';
import type { Miss } from './miss.js';
import { ParallelCalls } from './parallel-calls.js';
import { Recorder } from './recorder.js';
import type { FormerCassette } from './renames/former-cassette.js';
import { presentReply } from './render.js';
import { ONE_PASS, type RepeatPolicy, SHARED_BY_TESTS } from './repeats.js';
import type { RunContext } from './run-context.js';
import { TakeSecrets } from './secrets.js';
import { type Cause, Tally } from './tally.js';

export interface TakeOptions {
  cassette: string;
  mode: Mode;
  /** Routes that have a mode of their own. */
  routeMode?: Record<string, Mode>;
  /** The mode of MCP servers that have none of their own. */
  mcpMode?: Mode;
  /** The mode of other APIs than a model's, on routes that have none of their own. */
  otherApiMode?: Mode;
  /** Default: `ONE_PASS`. */
  repeats?: RepeatPolicy;
  /** When it began, if that was before its first request. */
  start?: number;
  test?: TestName;
  script?: CheckedScript;
  /** Keeps its exchanges, for assertions. */
  hasJournal?: boolean;
  /** Requests that go to the shared cassette. */
  shared?: readonly RegExp[];
  /** Matching rules beside the config's. */
  rules?: readonly Rule[];
  /** Set by `reprise fork` for the cassette that it forks. */
  fork?: Fork;
}

export interface TestName {
  file: string;
  title: string;
}

export type TestResult = 'passed' | 'failed' | 'skipped';

export const SHARED_CASSETTE = 'shared';

/** A live call or a connection that is not over yet. It leaves `ongoing` before `done` settles. */
export interface Ongoing {
  /** Goes on only if there is something to finish and save. */
  windDown(): void;
  abort(): void;
  /** Ends the exchanges that the client has in full, though more might have followed. */
  catchUp?(): Promise<void> | undefined;
  /** The requests that are not counted as exchanges yet. */
  inFlight?(): Side[];
  done: Promise<void>;
}

/** Keeps a take in step with a shared store, and is told what other replicas must know. */
export interface Keeper {
  /** Calls `decide` once the take and its cassettes are up to date, or else `refuse`. */
  turn(decide: () => void, refuse: (error: unknown) => void): void;
  /** Gives a sink that lets a reply through only once the store has what led to it. `refuse` answers if it never does. */
  hold(sink: ReplySink, refuse: (error: unknown) => void): ReplySink;
  used?(key: string, by: number): void;
  bound?(binding: Binding, isSharedPart: boolean): void;
  missed?(miss: Miss): void;
}

export const closedTake = (): RepriseError =>
  new RepriseError(
    'not_found',
    'This take is closed, or was never opened. A client that outlives its test must get the new base URL.',
  );

const LONGEST_JOURNAL = 20_000;
const EXCHANGES_PER_HEAP_CHECK = 16;

export const noJournal = (): RepriseError =>
  new RepriseError(
    'bad_request',
    `This take has had more than ${LONGEST_JOURNAL} exchanges, or more than fit in memory, so it has kept no trajectory. Spread them over several takes.`,
  );

/** Of a generation only the model's words count, as its envelope always has the time of the recording. */
function hasSaid({ request, reply }: Recording, text: string): boolean {
  const texts =
    request.method !== MCP && isGeneration(dialectOf(request))
      ? answerOf({ request, reply }).steps.map((step) => step.text)
      : reply.frames;
  return texts.some((each) => each.includes(text));
}

/** One pass over a cassette. */
export class Take {
  readonly cassette: string;
  readonly index: CassetteIndex;
  readonly repeats: RepeatPolicy;
  readonly start: number;
  readonly test?: TestName;
  readonly script?: ScriptState;
  /** How its test ended, if the client has said. */
  result?: TestResult;
  /** True if its test did not ask for it, so that it is no news if no request came. */
  isAutomatic = false;
  isClosed = false;
  /** Set once its test has asked for `recordedAt`. */
  clock?: number;
  readonly tally: Tally;
  /** Its exchanges in the order in which they ended. Empty unless it `hasJournal`, and gone once it is too long. */
  journal?: Exchange[] = [];
  readonly bindings = new Bindings(
    (placeholder) => this.redactor.reveal(placeholder) !== undefined,
    (text) => this.index.entries().some((entry) => this.cursors.usesOf(entry) && hasSaid(entry.recording, text)),
  );
  readonly conversations: KeptConversations = new KeptConversations(this);
  readonly streams: EventStreams = new EventStreams(this);
  readonly cursors: Cursors;
  readonly recorder: Recorder = new Recorder(this);
  /** Absent in the shared cassette, whose recordings are those of many tests. */
  readonly parallel?: ParallelCalls;
  readonly ongoing: Set<Ongoing>;
  /** Present with a shared store. */
  keeper?: Keeper;
  /** Present if its test has no cassette, and so may have been renamed. */
  former?: FormerCassette;
  #shared?: Take;
  /** Each runs once, when nothing of the take is ongoing any more. */
  readonly onSettled: (() => void)[] = [];
  readonly secrets: TakeSecrets;
  #utcOffset = { minutes: 0, until: 0 };

  constructor(
    readonly id: string,
    readonly options: TakeOptions,
    readonly run: RunContext,
    /** Tells the run's watchers of an exchange. */
    readonly announce: (exchange: Exchange) => void,
    /** For the part of a take that is in the shared cassette: the take in which all of it counts. */
    private readonly whole?: Take,
  ) {
    this.index = run.index(options.cassette, options.rules);
    if ([options.mode, options.mcpMode].includes('record')) run.store.replaceConflicts?.(this.index.cassette);
    this.test = options.test;
    this.script = whole?.script ?? (options.script && new ScriptState(options.script));
    this.tally = whole?.tally ?? new Tally();
    this.ongoing = whole?.ongoing ?? new Set();
    this.cassette = options.cassette;
    this.start = options.start ?? Date.now();
    this.repeats = options.repeats ?? ONE_PASS;
    this.secrets = new TakeSecrets(run.redactor);
    this.cursors = new Cursors(this.index, this.bindings, this.repeats, whole?.cursors.uses);
    this.cursors.learner = run.learnerFor?.(this.cursors, () => this.world(), options.rules);
    if (!whole) this.parallel = new ParallelCalls(this.index, this.cursors);
    if (!run.store.isShared) return;
    this.cursors.onCount = (key, by) => (whole ?? this).keeper?.used?.(key, by);
    this.bindings.onBind = (binding) => (whole ?? this).keeper?.bound?.(binding, !!whole);
  }

  get redactor(): Redactor {
    return this.secrets.redactor;
  }

  /** Itself, and its part in the shared cassette. */
  get parts(): Take[] {
    return this.#shared ? [this, this.#shared] : [this];
  }

  /** The cassettes that it has open. */
  get indexes(): CassetteIndex[] {
    return this.parts.map(({ index }) => index);
  }

  /** Its own mode, and those of its routes and MCP servers. */
  get modes(): Mode[] {
    const { mode, mcpMode = mode, routeMode = {} } = this.options;
    return [mode, mcpMode, ...Object.values(routeMode)];
  }

  get isWatched(): boolean {
    return !!this.options.hasJournal || this.run.isWatched;
  }

  /** This take, or its part in the shared cassette. */
  takeFor({ method, route, rest }: { method: string; route: string; rest: string }): Take {
    const { shared } = this.options;
    if (!shared?.some((pattern) => pattern.test(`${method} /${route}${withoutQuery(rest)}`))) return this;
    return this.sharedPart();
  }

  sharedPart(): Take {
    const options = { ...this.options, cassette: SHARED_CASSETTE, repeats: SHARED_BY_TESTS };
    this.#shared ??= new Take(this.id, options, this.run, this.announce, this);
    return this.#shared;
  }

  /** Calls `step` at once, or with a shared store once the take is up to date. Any error goes to `fail`. */
  inTurn(step: () => void, fail: (error: unknown) => void): void {
    try {
      if (this.keeper && !this.isClosed) this.keeper.turn(step, fail);
      else step();
    } catch (error) {
      fail(error);
    }
  }

  markClosed(): void {
    this.isClosed = true;
    for (const { recorder } of this.parts) recorder.close();
  }

  note(exchange: Exchange): void {
    const whole = this.whole ?? this;
    if (this.options.hasJournal) whole.#keep(exchange);
    this.announce(exchange);
  }

  #keep(exchange: Exchange): void {
    if (!this.journal) return;
    const length = this.journal.push(exchange);
    // An assertion on only a part of what happened could pass wrongly.
    if (length > LONGEST_JOURNAL || (length % EXCHANGES_PER_HEAP_CHECK === 0 && heapFull())) this.journal = undefined;
  }

  /** Without a `request`, only a provider's route counts as a model API. */
  modeOf(route: string, isMcp = false, request?: Request): Mode {
    const { routeMode, mcpMode, otherApiMode, mode } = this.options;
    if (routeMode && Object.hasOwn(routeMode, route)) return routeMode[route] as Mode;
    if (isMcp) return mcpMode ?? mode;
    if (!otherApiMode) return mode;
    return (request ? isModelApi(withParsedBody(request)) : ROUTES.has(route)) ? mode : otherApiMode;
  }

  /** Waits for what is still being recorded, for at most `graceMs`. */
  async settle(graceMs: number): Promise<void> {
    this.parallel?.flush();
    if (this.ongoing.size) {
      const timer = setTimeout(() => this.abort(), graceMs);
      for (const each of this.ongoing) each.windDown();
      await Promise.all([...this.ongoing].map(({ done }) => done));
      clearTimeout(timer);
      // Requests that came in on open connections since then.
      this.abort();
      await Promise.all([...this.ongoing].map(({ done }) => done));
    }
    for (const settled of this.onSettled.splice(0)) settled();
    const { script } = this.options;
    if (script !== this.run.script) for (const line of script?.unapplied() ?? []) this.tally.unused.add(line);
  }

  abort(): void {
    for (const each of this.ongoing) each.abort();
  }

  world(): World {
    const now = Date.now();
    if (now > this.#utcOffset.until)
      this.#utcOffset = { minutes: -new Date(now).getTimezoneOffset(), until: now + 1000 };
    const takeStart = Math.max(this.start, now - this.repeats.longestTestMs);
    return { now, takeStart, clock: this.clock, utcOffset: this.#utcOffset.minutes, folders: this.run.folders };
  }

  render(match: Match, asked: Side<Scan>): Reply {
    return presentReply(match, asked, this.bindings, this.redactor);
  }

  /** Uses up the recording, and gives its reply. */
  replay(match: Match, asked: Side<Scan>): Reply {
    const { tokens, reply } = match.entry.recording;
    const rendered = this.render(match, asked);
    this.cursors.use(match);
    if (MODE_TABLE[this.options.mode].saves) this.redactor.modelValues.note(match.entry.recording);
    this.tally.ignoredResults +=
      asked.print.rules.scoped?.differingResults(match.entry.recording.request, asked.print) ?? 0;
    this.tally.saved.tokens += totalOf(tokens);
    this.tally.saved.ms += reply.times.at(-1) ?? 0;
    return rendered;
  }

  /** For a call that could have been replayed. Keeps the reason for a test's first, if it had recordings. Its later calls follow from that one. */
  noteLive(explain: () => Miss): void {
    if (!this.test || this.tally.wentLive.size) return;
    const isEarlier = ({ recording }: Entry): boolean => !this.recorder.own.has(recording.id);
    if (!this.index.entries().some(isEarlier)) return;
    const { signature, repair, isRefuted, ...miss } = explain();
    // The shared cassette has other tests' recordings, and a new request there replaces none of them.
    if (!this.whole || miss.nearest) this.tally.wentLive.set(signature, { ...miss, count: 1 });
  }

  /** Notes a miss here and in the run. */
  miss(miss: Miss): Cause {
    const cause = this.run.noteMiss(miss);
    const named = { ...miss, id: cause.id };
    this.tally.miss(named, cause.number);
    (this.whole ?? this).keeper?.missed?.(named);
    return cause;
  }
}
