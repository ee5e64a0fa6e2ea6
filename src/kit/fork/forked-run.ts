import { messageOf } from '../../core/error.js';
import {
  hasTraffic,
  type Mode,
  type Recording,
  type Reply,
  type Request,
  type ToldResult,
} from '../../core/exchange.js';
import { turnOf } from '../../diagnose/place-words.js';
import { countsTokens, dialectOf } from '../../dialects/choose.js';
import type { Side } from '../../match/comparison.js';
import { renderReply } from '../../script/render/index.js';
import { cassetteFolder } from '../../store/cassette/name.js';
import type { Store } from '../../store/store.js';
import type { Match } from '../../take/cursors.js';
import { recordingKey } from '../../take/entry.js';
import type { Fork, ForkedTake, ForkStage } from '../../take/fork.js';
import type { Run } from '../../take/run.js';
import type { TakeOptions } from '../../take/take.js';
import type { Report } from '../../take/tally.js';
import type { WatchedTake } from '../../take/watcher.js';
import { withParsedBody } from '../../trajectory/model-api.js';
import { keepSupport } from '../../trajectory/support.js';
import type { ForkPlan } from './plan.js';
import { Substitutes } from './substitutes.js';

/** Forks the first take that reaches the turn, and saves what that take used. Every other take only replays. */
export class ForkedRun implements Fork {
  /** The cassettes that have had requests. */
  readonly visited = new Set<string>();
  /** The report of the forked take, once it has closed. */
  report?: Report;
  isSaved = false;
  #forked?: ForkedTake;
  /** How many recordings it had made before the turn, as with `--mcp-mode record`. */
  #savedBefore = 0;
  #substitutes?: Substitutes;

  /** `mcpMode` is the user's choice for the forked take. */
  constructor(
    private readonly plan: ForkPlan,
    private readonly run: Run,
    private readonly mcpMode?: Mode,
  ) {
    run.overrideOptions = (options) => this.#optionsOf(options);
    run.watch({ closed: (take, report) => this.#closed(take, report) });
  }

  stageOf(take: ForkedTake, match?: Match, http?: { asked: Side }): ForkStage | undefined {
    const { source, turn, earlier, told } = this.plan;
    const isOwn = take.index.cassette === source;
    if (this.hasBegunIn(take)) {
      if (!isOwn) return undefined;
      // A call that ran in parallel with the turn may arrive after it this time.
      return earlier.some(({ key }) => key === match?.entry.key) && http ? 'before' : 'after';
    }
    if (this.#forked || !isOwn) return 'before';
    const isTurn = match ? match.entry.key === turn.key : !!http && this.#isChangedTurn(take, http.asked.print.request);
    if (!isTurn) return 'before';
    this.#forked = take;
    this.#savedBefore = take.recorder.own.size;
    if (http) this.#substitutes = new Substitutes(told, turn.recording.request, http.asked.print.request);
    return 'at';
  }

  hasBegunIn({ id }: ForkedTake): boolean {
    return this.#forked?.id === id;
  }

  replyTo({ print }: Side): Reply | undefined {
    const { reply } = this.plan;
    return reply && renderReply(reply, withParsedBody(print.request), turnOf(print));
  }

  toldIn(request: Request): ToldResult[] {
    return this.#substitutes?.in(request) ?? [];
  }

  /** The agent may have been changed so that it asks something else at the turn, after the same turns before it. */
  #isChangedTurn({ cursors: { uses } }: ForkedTake, request: Request): boolean {
    const { turn, earlier } = this.plan;
    if (turn.kind !== 'model' || countsTokens(request)) return false;
    if (dialectOf(request) !== dialectOf(turn.recording.request)) return false;
    const needed = earlier.flatMap(({ kind, key }) => (kind === 'model' ? key : []));
    return needed.concat(turn.previous ?? []).every((key) => uses.has(key));
  }

  #optionsOf(options: TakeOptions): TakeOptions {
    const plain = { ...options, routeMode: {}, mcpMode: undefined };
    if (this.#forked || cassetteFolder(options.cassette) !== this.plan.source) return { ...plain, mode: 'replay' };
    // A route in `record` would go live before the turn.
    const routeMode = Object.fromEntries(
      Object.entries(options.routeMode ?? {}).filter(([, mode]) => mode !== 'record'),
    );
    return { ...plain, mode: 'auto', routeMode, mcpMode: this.mcpMode, fork: this };
  }

  #closed(take: WatchedTake, report: Report): void {
    if (hasTraffic(report)) this.visited.add(take.index.cassette);
    if (take.id !== this.#forked?.id) return;
    this.report = report;
    // With no new answer, the fork would be only the start of the original.
    const firstNew = [...this.#forked.recorder.own][this.#savedBefore];
    if (!firstNew) return;
    try {
      saveUsed(this.run.store, this.plan, take.cursors.uses, firstNew);
      this.isSaved = true;
    } catch (error) {
      this.run.noteError(messageOf(error));
    }
  }
}

/** Makes `target` hold the recordings of `source` that were replayed or made, and nothing else. `firstNew` is an id. */
function saveUsed(
  store: Store,
  { source, target, turn }: ForkPlan,
  uses: ReadonlyMap<string, number>,
  firstNew: string,
): void {
  for (const file of store.files(target))
    store.commit({ cassette: target, file, drop: store.read(target, file).recordings.map(({ id }) => id) });
  for (const file of store.files(source)) {
    const { recordings } = store.read(source, file);
    const kept = new Set<Recording>(recordings.filter(({ id }) => uses.has(recordingKey(source, file, id))));
    keepSupport(recordings, kept);
    for (const recording of recordings.filter((each) => kept.has(each))) {
      // The source may be a fork itself, whose mark does not hold here.
      const forkOf = recording.id === firstNew ? { cassette: source, turn: turn.number } : undefined;
      store.commit({ cassette: target, file, put: { ...recording, forkOf } });
    }
  }
}
