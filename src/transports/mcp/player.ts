import type { Recording, Reply } from '../../core/exchange.js';
import { addTo } from '../../core/grouped.js';
import { at } from '../../core/json.js';
import { isRequest, isResponse, methodOf, SUBSCRIPTION_KEY } from '../../dialects/mcp.js';
import { isEventStream } from '../../wire/headers.js';
import { replaceScalar } from '../../wire/json-literals.js';
import { tryParseExactly } from '../../wire/json-number.js';
import { type ClientMessage, keyOf, tokenOf } from './client-message.js';
import { Listens } from './listens.js';

/** A recorded message of the server, cut at the places where the client's own id or token goes. */
interface Frame {
  kind: 'response' | 'request' | 'cancel' | 'progress' | 'notice';
  pieces: string[];
  /** The recorded id of a request or of the one that is cancelled, or token of a progress notice. */
  key?: string;
  /** The recorded id of the `subscriptions/listen` that it is for. */
  subscription?: string;
  method?: string;
}

/** A replayed request of the server that the client has yet to answer. */
export interface ServerRequest {
  /** As the client has it. */
  id: string;
  recordedId: string;
  method: string;
  /** The recording that holds it. */
  recording: string;
  /** The client's request that waits for the answer. */
  call?: ClientMessage;
}

interface Playback {
  recording: Recording;
  reply: Reply;
  frames: Frame[];
  /** The places of the frames that are not for the call's own stream. */
  apart?: Set<number>;
  next: number;
  call?: ClientMessage;
  /** The id of the recording that is to be played before this one's response. */
  awaited?: string;
  timer?: NodeJS.Timeout;
}

/** JSON text cannot hold it. */
const CUT = '\0';
/**
 * Clients drop progress that arrives in one piece with its response, and set up a handler only once their call has
 * returned. So those two recorded pauses are kept, up to this long.
 */
const LONGEST_PAUSE_MS = 20;
/** A response waits for another call as long as it took when recorded, and at most this long. That call may never come. */
const LONGEST_AWAITING_MS = 1000;
/** How much later than when recorded a client may cancel. */
const CANCEL_SLACK_MS = 3000;
/** No server counts this far. */
const FIRST_SPARE_ID = 1_000_000_000;

/** How the SDKs spell a result. It can be cut without being parsed. */
const ID_FIRST = /^\{"jsonrpc":"2\.0","id":(\d+)(,)"result":/;
const ID_LAST = /,"id":(\d+)(\})$/;

function frameOf(text: string): Frame {
  const line = text.trimEnd();
  const usual = line.startsWith('{"result":') ? ID_LAST.exec(line.slice(-40)) : ID_FIRST.exec(line);
  if (usual && !line.includes('subscriptionId')) {
    const start = usual[2] === '}' ? line.lastIndexOf(':') + 1 : line.indexOf('"id":') + 5;
    return { kind: 'response', pieces: [line.slice(0, start), line.slice(start + (usual[1] as string).length)] };
  }
  const data = tryParseExactly(line);
  const [method, part] = [methodOf(data), isResponse(data) ? 'result' : 'params'];
  const subscription = keyOf(at(data, part, '_meta', SUBSCRIPTION_KEY));
  const cut = subscription ? replaceScalar(line, [part, '_meta', SUBSCRIPTION_KEY], CUT) : line;
  if (isResponse(data)) return { kind: 'response', subscription, pieces: replaceScalar(cut, ['id'], CUT).split(CUT) };
  const cutAt = (kind: Frame['kind'], ...path: string[]): Frame => {
    return { kind, method, key: keyOf(at(data, ...path)), pieces: replaceScalar(line, path, CUT).split(CUT) };
  };
  if (isRequest(data)) return cutAt('request', 'id');
  if (method === 'notifications/progress') return cutAt('progress', 'params', 'progressToken');
  if (method === 'notifications/cancelled' && !subscription) return cutAt('cancel', 'params', 'requestId');
  return { kind: 'notice', method, subscription, pieces: cut.split(CUT) };
}

const prepared = new WeakMap<string[], Frame[]>();

/** Sends the recorded side of one connection, with the client's own ids and tokens. */
export class Player {
  readonly asks: ServerRequest[] = [];
  /** Recorded to present progress tokens. A task reports under its token long after its call has returned. */
  readonly #tokens = new Map<string | undefined, string | undefined>();
  readonly #listens = new Listens();
  readonly #waiting = new Set<Playback>();
  /** By their `awaited`. */
  readonly #awaiting = new Map<string, Playback[]>();
  #spareId = FIRST_SPARE_ID;

  constructor(
    private readonly sendApart: (line: string) => void,
    private readonly pace: number,
    private readonly mayGoLive: boolean,
    /** The recording has no response, because the client cancelled; this time it has not. */
    private readonly onOverdue: (call: ClientMessage, recording: Recording) => void,
  ) {}

  /** `call` is the request that the frames answer: for a client's answer, the one that was waiting for it. */
  play(recording: Recording, reply: Reply, call?: ClientMessage, awaited?: string): void {
    const { body } = recording.request;
    if (call && isRequest(body)) {
      const token = tokenOf(body);
      if (token) this.#tokens.set(token, call.token);
      if (call.isListen) this.#listens.add(keyOf(at(body, 'id')), call);
      call.outlet.begin('replayed', reply.status, isEventStream(reply.headers));
    }
    if (!prepared.has(reply.frames)) prepared.set(reply.frames, reply.frames.map(frameOf));
    const apart = recording.channel?.apart && new Set(recording.channel.apart);
    const playback = { recording, reply, call, apart, awaited, frames: prepared.get(reply.frames) as Frame[], next: 0 };
    if (awaited) addTo(this.#awaiting, awaited, playback);
    this.#go(playback, false);
    this.#release(recording.id);
  }

  /** Lets the responses go that have waited for this recording. */
  #release(id: string): void {
    const released = this.#awaiting.get(id) ?? [];
    this.#awaiting.delete(id);
    for (const playback of released) {
      playback.awaited = undefined;
      const isHeld = !this.pace && this.#waiting.has(playback) && playback.frames[playback.next]?.kind === 'response';
      if (isHeld) this.#go(playback, false);
    }
  }

  /** Sends at once what came after the client's last message, as it is about to say more. */
  catchUp(isAll = false): void {
    for (const playback of this.#waiting) if (isAll || !playback.call?.isOpen) this.#go(playback, true);
  }

  stop(): void {
    for (const { timer } of this.#waiting) clearTimeout(timer);
    this.#waiting.clear();
  }

  #go(playback: Playback, isHurried: boolean, hasWaited = false): void {
    const { frames, call, recording } = playback;
    clearTimeout(playback.timer);
    this.#waiting.delete(playback);
    for (let isDue = hasWaited; playback.next < frames.length; playback.next++, isDue = false) {
      const pause = isHurried || isDue ? 0 : this.#pauseBefore(playback);
      if (pause >= 1) {
        this.#wait(playback, pause, () => this.#go(playback, false, true));
        return;
      }
      this.#send(frames[playback.next] as Frame, playback);
    }
    if (!call?.isOpen || call.isListen || this.asks.some((ask) => ask.call === call)) return;
    if (isHurried || recording.channel?.cancelledMs === undefined) this.onOverdue(call, recording);
    else {
      this.#wait(playback, recording.channel.cancelledMs + CANCEL_SLACK_MS, () => this.#go(playback, true));
    }
  }

  #wait(playback: Playback, ms: number, then: () => void): void {
    playback.timer = setTimeout(then, ms);
    this.#waiting.add(playback);
  }

  #pauseBefore({ frames, next, reply: { times }, call, awaited }: Playback): number {
    const gap = (times[next] ?? 0) - (times[next - 1] ?? 0);
    if (this.pace) return gap * this.pace;
    if (awaited && frames[next]?.kind === 'response') return Math.min(times[next] ?? 0, LONGEST_AWAITING_MS);
    // The last progress often comes with the response, so the pause is that since the first.
    const first = frames[next]?.kind === 'response' ? frames.findIndex(({ kind }) => kind === 'progress') : -1;
    if (first >= 0) return Math.min((times[next] ?? 0) - (times[first] ?? 0), LONGEST_PAUSE_MS);
    const matters = frames[next - 1]?.kind === 'response' || (!call && !next);
    return matters ? Math.min(gap, LONGEST_PAUSE_MS) : 0;
  }

  #send({ kind, pieces, key, subscription, method = '' }: Frame, { call, recording, apart, next }: Playback): void {
    if (subscription) {
      const listen =
        call?.isListen && method.endsWith('/acknowledged') ? call : this.#listens.next(subscription, pieces.join('0'));
      if (kind === 'response') listen?.close(pieces.join(listen.id));
      else if (listen?.isOpen) listen.outlet.send(pieces.join(listen.id));
      return;
    }
    const waiting = call?.isOpen ? call : undefined;
    let filling: string | undefined = '';
    if (kind === 'response') filling = call?.id;
    else if (kind === 'request') filling = this.#ask(key as string, method, recording.id, waiting);
    else if (kind === 'cancel') filling = this.#cancelled(key, waiting);
    else if (kind === 'progress') {
      // Clients that share a connection may have been recorded with the same token.
      filling = call && key === tokenOf(recording.request.body) ? call.token : this.#tokens.get(key);
    }
    if (filling === undefined) return;
    const line = pieces.join(filling);
    if (kind === 'response') waiting?.close(line);
    else if (waiting && !apart?.has(next)) waiting.outlet.send(line);
    else this.sendApart(line);
  }

  /** Gives the id for a request. Each recorded connection counted from the start, and so will a live one. */
  #ask(recordedId: string, method: string, recording: string, call?: ClientMessage): string {
    const isFree = !this.mayGoLive && !this.asks.some(({ id }) => id === recordedId);
    const id = isFree ? recordedId : String(this.#spareId++);
    this.asks.push({ id, recordedId, method, recording, call });
    return id;
  }

  /** The present id of the request that the server gives up. */
  #cancelled(recordedId: string | undefined, call?: ClientMessage): string {
    const named = this.asks.filter((ask) => ask.recordedId === recordedId);
    return (named.find((ask) => ask.call === call) ?? named.at(-1))?.id ?? recordedId ?? '';
  }
}
