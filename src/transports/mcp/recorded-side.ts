import { isDeepStrictEqual } from 'node:util';
import { MCP, type Recording } from '../../core/exchange.js';
import { at, isObject, type Json, textAt } from '../../core/json.js';
import { MODE_TABLE } from '../../core/mode-table.js';
import { diagnose, ofState } from '../../diagnose/diagnosis.js';
import { endsTask, isPoll, isRepeatable, kindOfMessage, pathOf, RPC_ERRORS, taskBegunBy } from '../../dialects/mcp.js';
import { mayWrite } from '../../match/call-effects.js';
import type { Side } from '../../match/comparison.js';
import type { Fingerprint } from '../../match/fingerprint.js';
import { CREDENTIAL_FIELDS, isCredentialHeader, secretsInHeader } from '../../redact/sources.js';
import type { Allows, Match } from '../../take/cursors.js';
import type { Entry } from '../../take/entry.js';
import type { Miss, Obstacle } from '../../take/miss.js';
import type { Take } from '../../take/take.js';
import { eventsOf } from '../../wire/event.js';
import type { Services } from '../services.js';
import type { ClientEnd } from './client-end.js';
import { type ClientMessage, keyOf, rpcError } from './client-message.js';
import { CallOrder } from './order/call-order.js';
import { sentBefore } from './order/equal-calls.js';
import type { McpServer } from './order/mcp-server.js';
import { Player, type ServerRequest } from './player.js';

/** The credentials that a client hands to a server in a message. */
function credentialsIn(message: Json): string[] {
  const meta = at(message, 'params', '_meta');
  const vendors = Object.entries(isObject(meta) ? meta : {}).flatMap(([key, value]) => {
    const name = key
      .replace(/^.*\//, '')
      .replace(/(?<=[a-z])(?=[A-Z])/g, '-')
      .toLowerCase();
    return typeof value === 'string' && name !== 'progress-token' && isCredentialHeader(name)
      ? secretsInHeader(name, value)
      : [];
  });
  return [...vendors, ...CREDENTIAL_FIELDS.flatMap((field) => textAt(message, 'params', 'arguments', field) ?? [])];
}

const isLastPoll: Allows = ({ recording }) => eventsOf(recording.reply).some(({ data }) => endsTask(data));

/** The side of a connection that answers from the cassette. */
export class RecordedSide {
  readonly player: Player;
  /** The replayed handshake and subscriptions, which a server that starts late must get first. */
  readonly setup: ClientMessage[] = [];
  /** The client's latest answer to a replayed `roots/list`. */
  roots?: ClientMessage;
  order: CallOrder;
  #replayedWrite?: Obstacle;
  /** As the server's `branches`. Under `serve`, those of other connections may be from another test run. */
  #branches: string[];
  #recordings?: readonly Entry[];
  /** The place in `#recordings` after the one replayed last. */
  #next = 0;
  readonly #tasks = new Set<unknown>();
  /** How often the request that the recording begins with has come. */
  #openings = 0;

  constructor(
    private readonly services: Services,
    private readonly take: Take,
    private readonly server: McpServer,
    private readonly transport: ClientEnd,
  ) {
    this.order = new CallOrder(take, server);
    this.#branches = take.repeats.isOnePass ? server.branches : [];
    const { goesLive } = MODE_TABLE[take.modeOf(transport.route, true)];
    this.player = new Player(transport.sendApart, services.settings.pace, goesLive, (call, recording) =>
      this.#overdue(call, recording),
    );
  }

  ask(call: ClientMessage, path: string): Side {
    return { print: this.#printOf(call, path), world: this.take.world(), trace: call.trace };
  }

  #printOf({ message, headers }: Pick<ClientMessage, 'message' | 'headers'>, path: string): Fingerprint {
    const { take, transport } = this;
    const expected = this.#recordings?.[this.#next]?.print;
    if (expected && this.#isSameAs(expected, message, path, headers)) return expected;
    for (const secret of credentialsIn(message)) take.secrets.add(secret);
    const rest = path.replaceAll('?', '%3F') + transport.query;
    const target = { method: MCP, route: transport.route, rest, headers };
    return this.services.reader.fingerprint(take, target, { form: 'json', body: message });
  }

  /** Most often a client sends the very message that was recorded next, and that has been read already. */
  #isSameAs({ request, unusual }: Fingerprint, message: Json, path: string, headers: object): boolean {
    const isBare = !this.transport.query && !request.query && !Object.keys({ ...headers, ...request.headers }).length;
    const isHere = unusual.join() === this.take.run.unusual.join();
    return isBare && isHere && request.path === path && isDeepStrictEqual(request.body, message);
  }

  readonly allows: Allows = (entry) => !this.order.objection(entry);

  /** As `allows`, but what was recorded on the latest branch that this run has taken comes before any equal call. */
  allowsFirst(asked: Side): Allows {
    for (const branch of this.#branches.toReversed()) {
      const isOnBranch: Allows = (entry) => entry.recording.channel?.branch === branch && this.allows(entry);
      if (this.take.cursors.next(asked, isOnBranch)) return isOnBranch;
    }
    return this.allows;
  }

  /** Notes that the call of a recording has been made, live or in replay. */
  passed(id: string): void {
    if (this.server.startsBranch(id)) this.#branches.push(id);
  }

  find(asked: Side): Match | undefined {
    const { cursors, repeats } = this.take;
    if (!repeats.isOnePass && this.transport.isShared) this.#noticeRestart(asked);
    const match = cursors.next(asked, this.allowsFirst(asked));
    if (match) return this.#sentEarlier(asked, match) ?? match;
    const { body } = asked.print.request;
    if (!isPoll(body) && !isRepeatable(body)) return undefined;
    const mayRepeat = isPoll(body) ? isLastPoll : this.allows;
    return cursors.all(asked).findLast(({ entry }) => mayRepeat(entry));
  }

  /** The unused recordings that were made before a request's own. A read that may be answered now has none. */
  unusedBefore(message: Json, headers: ClientMessage['headers']): Entry[] {
    const { cursors } = this.take;
    const asked = { print: this.#printOf({ message, headers }, pathOf(message)), world: this.take.world() };
    const own = cursors.all(asked).flatMap(({ entry }) => (cursors.usesOf(entry) ? [] : entry));
    if (own.some((entry) => entry.recording.channel?.readOnly && this.allows(entry))) return [];
    const unused = this.server.entries().filter((entry) => !cursors.usesOf(entry));
    const place = unused.findIndex((entry) => own.includes(entry));
    return place < 0 ? [] : unused.slice(0, place);
  }

  /** Equal calls that ran at once get their results in the order in which they were sent. */
  #sentEarlier(asked: Side, { entry }: Match): Match | undefined {
    const { cursors, index } = this.take;
    const isDue = (other: Entry): boolean => cursors.usesOf(other) <= cursors.usesOf(entry) && this.allows(other);
    const earlier = sentBefore(entry, index.exact(entry.print)).find(isDue);
    return earlier && cursors.next(asked, (other) => other === earlier);
  }

  /** Clients with no session share a connection. Under `serve`, one opening too many means that the test began again. */
  #noticeRestart(asked: Side): void {
    const [first] = this.server.entries();
    if (first?.print.shape !== asked.print.shape) return;
    const equal = this.take.cursors.all(asked);
    if (!equal.some(({ entry }) => entry === first) || ++this.#openings <= equal.length) return;
    this.order = new CallOrder(this.take, this.server);
    this.#replayedWrite = undefined;
    this.#branches = [];
    this.#openings = 1;
  }

  /** True if the message is about a task that a replayed call began. Only the recording knows that task. */
  ownsTaskOf(message: Json): boolean {
    return this.#tasks.has(textAt(message, 'params', 'taskId'));
  }

  /** Why a server cannot be started now. */
  obstacle(message: Json): Obstacle | undefined {
    if (this.ownsTaskOf(message))
      return { why: 'the call that began the task was replayed, so a live server would not know the task' };
    return this.take.repeats.isOnePass ? this.server.replayedWrite : this.#replayedWrite;
  }

  /** Deals with an unrecorded message that the client can do without. */
  isDispensable(call: ClientMessage): boolean {
    if (call.method === 'notifications/initialized') {
      this.setup.push(call);
      call.acknowledge('replayed');
      return true;
    }
    const isLegacy = (): boolean =>
      this.server.entries().some(({ recording }) => recording.request.path === '/initialize');
    if (call.method !== 'server/discover' || !isLegacy()) return false;
    // On this error a client that speaks both eras falls back to `initialize`.
    call.outlet.begin('replayed', 404);
    call.close(rpcError(call.id as string, RPC_ERRORS.unknownMethod, 'Method not found'));
    return true;
  }

  /** No request names the folders that a server is started with, so matching cannot tell what they are now. */
  bindFolders({ entry }: Match): void {
    for (const [place, recorded] of Object.entries(entry.recording.channel?.folders ?? {})) {
      const present = this.transport.folders?.get(place);
      if (present) this.take.bindings.bindFolder(recorded, present);
    }
  }

  /** `waiting` is the request that the recording goes on to answer. */
  replay(call: ClientMessage, asked: Side, match: Match, waiting?: ClientMessage): void {
    const { recording } = match.entry;
    const { server } = this;
    this.bindFolders(match);
    const reply = this.take.replay(match, asked);
    if (reply.frames.some((frame) => frame.includes('"taskId"')))
      for (const { data } of eventsOf(reply)) this.#tasks.add(taskBegunBy(data) ?? null);
    server.hasReplayed = true;
    this.#compareSource(recording);
    this.#recordings ??= server.entries();
    this.#next = this.#recordings.indexOf(match.entry, this.#next) + 1 || this.#next;
    if (kindOfMessage(call.message) === 'setup') this.setup.push(call);
    if (call.method === 'tools/list') server.noteToolList(recording.reply);
    this.passed(recording.id);
    if (mayWrite(call.message, recording.channel?.readOnly)) this.#wrote(match.entry);
    call.acknowledge('replayed');
    this.player.play(recording, reply, waiting?.isOpen ? waiting : undefined, this.#awaitedBy(match.entry));
    this.services.outcomes.finish(this.take, asked, 'replayed', reply);
  }

  /** Only a notice, as most edits of a server change none of its answers. */
  #compareSource({ channel }: Recording): void {
    const { take, transport } = this;
    const present = transport.source?.();
    if (present && channel?.source && channel.source !== present.hash)
      take.tally.changedServers.add(take.redactor.text(`${transport.route} (${present.entry})`));
  }

  /**
   * A slow call's response waits for the calls that were sent while it ran. If it came at once, the client's next call
   * would overtake those, and miss although the client is unchanged.
   */
  #awaitedBy(entry: Entry): string | undefined {
    const { cursors } = this.take;
    const last = this.server.overlaps.lastSentDuring(entry, this.server.entries());
    return last && cursors.usesOf(last) < cursors.usesOf(entry) ? last.recording.id : undefined;
  }

  #wrote({ recording: { id, channel, world }, print }: Entry): void {
    this.order.wrote(id, print, channel, world.now);
    if (this.server.isMarked(print.request.body)) return;
    this.#replayedWrite ??= this.order.blame(
      print,
      channel,
      (call) => `${call} was replayed and is not marked read-only, so a live server would be in another state`,
    );
    this.server.replayedWrite ??= this.#replayedWrite;
  }

  /** Returns false if the client's answer is not to a replayed request. */
  takeAnswer(call: ClientMessage): boolean {
    const { asks } = this.player;
    const place = asks.findIndex(({ id }) => id === call.id);
    if (place < 0) return false;
    const ask = asks.splice(place, 1)[0] as ServerRequest;
    if (ask.method === 'roots/list') this.roots = call;
    const asked = this.ask(call, `/${ask.method} answer`);
    const allows: Allows = ({ recording: { channel, request } }) =>
      channel?.answers === ask.recording && keyOf(at(request.body, 'id')) === ask.recordedId;
    const match = this.take.cursors.find(asked, true, allows);
    if (match) this.replay(call, asked, match, ask.call);
    // The server did not wait for this answer, and had none when it was recorded.
    else if (!ask.call?.isOpen && !this.server.entries().some(allows)) call.acknowledge('replayed');
    else this.miss(call, asked, { why: 'no live server has asked the question that this answers' }, ask.call);
    return true;
  }

  diagnose(call: ClientMessage, asked: Side): Miss {
    const { cursors } = this.take;
    const equal = cursors.all(asked).map(({ entry }) => entry);
    const held = equal.find((entry) => !cursors.isSpent(entry));
    const objection: Obstacle | undefined = call.method
      ? held && this.order.objection(held)
      : equal[0] && { why: 'this answer was given to another question' };
    const miss = diagnose(this.take, asked);
    return objection ? { ...ofState(miss, objection.why), unmarkedTool: objection.unmarkedTool } : miss;
  }

  miss(call: ClientMessage, asked: Side, obstacle?: Obstacle, waiting?: ClientMessage): void {
    const miss = { ...this.diagnose(call, asked), obstacle: obstacle?.why };
    miss.unmarkedTool ??= obstacle?.unmarkedTool;
    if (obstacle && this.take.options.fork?.hasBegunIn(this.take)) miss.isPastFork = true;
    this.services.outcomes.miss(this.take, asked, miss, (message) => {
      waiting?.fail('missed', 'cassette_miss', message);
      return call.fail('missed', 'cassette_miss', message);
    });
  }

  #overdue(call: ClientMessage, { channel }: Recording): void {
    const asked = this.ask(call, pathOf(call.message));
    const detail = `it was recorded without a response${channel?.cancelledMs ? `, as the client cancelled it after ${channel.cancelledMs} ms` : ''}`;
    const miss = ofState({ ...diagnose(this.take, asked), obstacle: 'that recording would answer again' }, detail);
    this.services.outcomes.miss(this.take, asked, miss, (message) => call.fail('missed', 'cassette_miss', message));
  }
}
