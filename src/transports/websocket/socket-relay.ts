import { RepriseError } from '../../core/error.js';
import { tryParse } from '../../core/json.js';
import type { SocketApi } from '../../dialects/sockets.js';
import type { Side } from '../../match/comparison.js';
import { MOST_BACKLOG, type SocketEnd, type SocketEvents, type SocketMessage } from '../../wire/socket-end.js';
import { closeFrame, frameOf } from './frames.js';
import type { SocketLog } from './socket-log.js';

/** A message on its way to the server. The handshake has none of its own. */
interface QueuedMessage {
  asked: Side;
  message?: SocketMessage;
  /** True if the client has had its reply from the cassette, so that the server's is not passed on. */
  isReplayed?: boolean;
}

interface SocketRelayContext {
  api: SocketApi;
  log: SocketLog;
  client: SocketEnd;
  maxBodyBytes: number;
  hasDummyKey: boolean;
  fail(error: unknown): void;
  onEnd(): void;
}

/** How long the server gets to greet, or to confirm a setup. */
const CONFIRM_MS = 5000;
/** How long a turn may stay silent once nobody is listening. */
const LINGER_MS = 30_000;
/** Outside a known turn, each of the first frames of a reply is made safe at once, and later ones in ever longer batches. */
const EAGER_FRAMES = 16;
const FRAMES_PER_BATCH_MS = 50;
const LONGEST_BATCH_MS = 250;

/** Other codes tell of the key, the network or the moment. */
const isDeliberate = (code: number): boolean => code === 1000 || code === 1005 || code >= 4000;

/** The live side of one socket: passes messages both ways, and follows the turns to tell the log what is whole. */
export class SocketRelay implements SocketEvents {
  #server?: SocketEnd;
  readonly #queue: QueuedMessage[] = [];
  #queuedBytes = 0;
  /** Messages of the server that the client gets once they are safe from a crash. */
  readonly #held: SocketMessage[] = [];
  /** The greeting or setup that later messages wait for, so that its reply is always recorded as its own. */
  #awaited?: QueuedMessage;
  #asked = 0;
  readonly #running = new Set<string | undefined>();
  #isAnswered = true;
  #bytes = 0;
  #closing?: [number, string];
  #isOver = false;
  readonly #timers: Partial<Record<'confirm' | 'linger' | 'batch', NodeJS.Timeout>> = {};

  constructor(private readonly context: SocketRelayContext) {}

  inFlight(): Side[] {
    return this.context.log.inFlight();
  }

  get #isInTurn(): boolean {
    return this.#asked > 0 || this.#running.size > 0;
  }

  start(server: SocketEnd): void {
    this.#server = server;
    if (this.#isOver) server.close(1001, '');
    else this.#pump();
  }

  send(queued: QueuedMessage): void {
    this.#queue.push(queued);
    this.#queuedBytes += queued.message?.data.length ?? 0;
    this.#pump();
  }

  onMessage(message: SocketMessage): void {
    if (this.#isOver) return;
    const { api, log, maxBodyBytes, hasDummyKey } = this.context;
    const frame = frameOf(message);
    const { turn, id, isTransient } = api.turnSignal?.(tryParse(frame.text)) ?? {};
    const awaited = this.#awaited;
    if (awaited?.isReplayed && turn === 'refused') {
      this.#cannotCatchUp(`refused what had been replayed: ${frame.text}`);
      return;
    }
    if (!awaited?.isReplayed) {
      log.addFrame(frame);
      const isNew = turn && !this.#running.has(id) && !(turn === 'refused' && awaited);
      if (isNew) this.#asked = Math.max(0, this.#asked - 1);
      if (turn === 'running') this.#running.add(id);
      else if (turn === 'over') this.#running.delete(id);
      this.#bytes += message.data.length;
      if (isTransient || (turn === 'refused' && hasDummyKey)) log.giveUp('forwarded', 'the socket carried an error');
      if (turn === 'refused' && isTransient) this.#running.clear();
      if (this.#bytes > maxBodyBytes) log.giveUp('forwarded', 'the reply is larger than --max-body-mb');
      this.#isAnswered = !!api.turnSignal && !this.#isInTurn;
      this.#held.push(message);
      this.#keep(turn === 'over');
    }
    this.#timers.linger?.refresh();
    this.#release();
  }

  onClose(code: number, reason: string): void {
    if (this.#isOver) return;
    const { log, client, hasDummyKey } = this.context;
    if (this.#awaited?.isReplayed) {
      this.#cannotCatchUp(`closed the socket with ${code} ${reason}`);
      return;
    }
    const isWhole = !this.#isInTurn && !this.#queue.length;
    if (isWhole && isDeliberate(code) && !(hasDummyKey && code >= 4000)) log.addFrame(closeFrame(code, reason));
    else if (!isWhole || !this.#isAnswered) log.giveUp('failed', `the socket broke off with ${code} ${reason}`.trim());
    this.#end();
    client.close(code, reason);
  }

  onSent(): void {
    this.#applyBackpressure();
  }

  /** The client has gone or the take is ending: go on only to finish a turn that is being paid for. */
  windDown(code: number, reason: string): void {
    if (this.#isOver) return;
    this.#closing ??= [code, reason];
    this.#timers.linger ??= setTimeout(() => this.abort(), LINGER_MS);
    this.#pump();
  }

  abort(): void {
    if (this.#isOver) return;
    if (this.#isInTurn || this.#awaited)
      this.context.log.giveUp('failed', 'the socket was closed before the turn had ended');
    this.#end();
    const [code, reason] = this.#closing ?? [1001, ''];
    this.#server?.close(code, reason);
    this.context.client.close(code, reason);
  }

  /** Ends the exchanges that the client has in full. */
  catchUp(): void {
    if (!this.#isInTurn && !this.#awaited && this.context.log.frameCount) this.context.log.settle();
    this.context.log.save();
  }

  #keep(endsTurn: boolean): void {
    const { frameCount } = this.context.log;
    if (this.#isInTurn || endsTurn || frameCount <= EAGER_FRAMES) this.#settle(endsTurn);
    else
      this.#timers.batch ??= setTimeout(
        () => this.#settle(),
        Math.min(frameCount / FRAMES_PER_BATCH_MS, LONGEST_BATCH_MS),
      );
  }

  #settle(endsTurn = false): void {
    clearTimeout(this.#timers.batch);
    this.#timers.batch = undefined;
    const { api, log } = this.context;
    if (!this.#isInTurn) log.settle(endsTurn);
    if (!this.#isInTurn && endsTurn) log.saveIfQuoting((frame) => api.turnSignal?.(tryParse(frame)).turn === 'over');
    this.#deliver();
  }

  #deliver(): void {
    for (const message of this.#held.splice(0)) this.context.client.send(message);
    this.#applyBackpressure();
  }

  /** Each end is read only as fast as the other reads. At the end, a turn that is paid for does not wait for its client. */
  #applyBackpressure(): void {
    if (this.#isOver) return;
    const { client, maxBodyBytes } = this.context;
    this.#server?.hold(client.backlog() > (this.#closing ? maxBodyBytes : MOST_BACKLOG));
    client.hold(this.#queuedBytes + (this.#server?.backlog() ?? 0) > MOST_BACKLOG);
  }

  #pump(): void {
    try {
      while (this.#server && !this.#isOver && !this.#awaited && this.#queue.length)
        this.#pass(this.#queue.shift() as QueuedMessage);
      if (this.#closing && !this.#awaited && !this.#isInTurn && !this.#queue.length) this.abort();
      this.#applyBackpressure();
    } catch (error) {
      this.context.fail(error);
    }
  }

  #pass(queued: QueuedMessage): void {
    const { api, log } = this.context;
    const { asked, message, isReplayed } = queued;
    const { body } = asked.print.request;
    this.#queuedBytes -= message?.data.length ?? 0;
    if (message && !isReplayed) log.begin(asked);
    if (message && api.asksForTurn?.(body)) this.#asked++;
    if (message) this.#server?.send(message);
    this.#bytes = 0;
    this.#isAnswered = !message && !api.greets;
    if (!(message ? api.isSetup?.(body) : api.greets)) return;
    this.#awaited = queued;
    this.#timers.confirm = setTimeout(
      () => (isReplayed ? this.#cannotCatchUp('did not confirm what had been replayed') : this.#release()),
      CONFIRM_MS,
    );
  }

  #release(): void {
    clearTimeout(this.#timers.confirm);
    this.#awaited = undefined;
    this.#pump();
  }

  #cannotCatchUp(what: string): void {
    const message = `The socket could not go live halfway: the server ${what}. Record it with --mode record.`;
    this.context.fail(new RepriseError('upstream_failed', message));
  }

  #end(): void {
    this.#isOver = true;
    for (const timer of Object.values(this.#timers)) clearTimeout(timer);
    this.context.log.end();
    this.#deliver();
    this.context.onEnd();
  }
}
