import type { IncomingHttpHeaders } from 'node:http';
import { asRepriseError, type ErrorCode, messageOf, RepriseError } from '../../core/error.js';
import type { Outcome, Reply } from '../../core/exchange.js';
import { tryParse } from '../../core/json.js';
import { clip, oneLine } from '../../core/text.js';
import { isGeneration } from '../../dialects/choose.js';
import { streamedResponseOf, withStreamEnd } from '../../dialects/event-streams.js';
import { isAboutAccount, isRefusal } from '../../dialects/failure.js';
import { StreamWatch } from '../../dialects/stream-watch.js';
import type { Side } from '../../match/comparison.js';
import type { LiveOrder } from '../../take/live-order.js';
import { GAP_MS } from '../../take/order-delays.js';
import type { Attempt } from '../../take/recorder.js';
import type { Take } from '../../take/take.js';
import type { LiveReply, Upstream } from '../../upstream/client.js';
import { carriesDummyKey, ROUTES } from '../../upstream/routes.js';
import { bodyBytes } from '../../wire/framer.js';
import type { ReplySink } from '../../wire/reply-sink.js';
import { noRoom, Reservation } from './capacity.js';
import { readErrorBody } from './error-body.js';
import { FinalChunks } from './final-chunks.js';
import { callOf, type Incoming } from './incoming.js';
import { hasLinksInBody, type Links } from './links.js';
import { ReplyCopy } from './reply-copy.js';
import { drained } from './respond.js';
import { endFault, statusFault } from './save-policy.js';
import { StreamRecording } from './stream-recording.js';

interface LiveSettings {
  saveStatus: readonly number[];
  maxBodyBytes: number;
  /** Told of the reply's headers, which may hold credentials. */
  learn(headers: IncomingHttpHeaders): void;
  links?: Links;
}

export interface LiveResult {
  outcome: Outcome;
  status: number;
  note?: string;
  reply?: Reply;
}

/** How long a stream may stay silent after its last event once nobody is listening. */
const LINGER_MS = 1000;
/** How long the stream of an unknown API gets to end once nobody is listening: it may be one that never does. */
const UNKNOWN_LINGER_MS = 3000;

/** These stop a call before it is sent, and fail the run in their own words. */
const NEVER_SENT: ErrorCode[] = ['unknown_route', 'no_credentials'];

const PAST_LIMIT = { size: 'the reply is larger than --max-body-mb', memory: 'memory is short' };

/** How the OpenAI, Anthropic, Groq and AWS SDKs mark a retry. A request that was cancelled and sent anew is a repeat. */
const isRetry = (headers: IncomingHttpHeaders): boolean =>
  Number(headers['x-stainless-retry-count']) > 0 || /\battempt=(?!1\b)\d/.test(String(headers['amz-sdk-request']));

/** One call to the upstream: relayed as it arrives, and saved if it is an answer. */
export class LiveCall {
  readonly #start = performance.now();
  readonly #control = new AbortController();
  readonly #watch: StreamWatch;
  readonly #last: FinalChunks;
  readonly #stream?: StreamRecording;
  #hasDummyKey: boolean;
  #copy?: ReplyCopy;
  /** Why it will not be saved. */
  #fault?: string;
  #isUnwanted = false;
  #isOver = false;
  #linger?: NodeJS.Timeout;
  /** Present until the reply has its position among parallel ones. */
  #order?: LiveOrder;

  constructor(
    private readonly take: Take,
    private readonly asked: Side,
    private readonly incoming: Incoming,
    private readonly response: ReplySink,
    private readonly settings: LiveSettings,
    /** Undefined in `passthrough`. */
    private readonly attempt?: Attempt,
  ) {
    this.#watch = new StreamWatch(withStreamEnd(asked.print.dialect, asked.print.request), asked.print.request);
    this.#hasDummyKey = carriesDummyKey(incoming);
    this.#last = new FinalChunks(response, () => this.#draft((this.#copy as ReplyCopy).reply));
    if (attempt) {
      take.recorder.linkRetry(attempt, isRetry(incoming.headers));
      this.#stream = new StreamRecording(take, attempt, this.#watch);
      this.#order = take.parallel?.live;
      this.#order?.begin(attempt, () => this.#watch.isComplete && !this.#last.isHolding);
    }
    const leave = (): void => {
      if (attempt && !this.#isOver && !this.#copy?.hasBegun && !this.#stream?.isOpen) take.recorder.noteUnseen(attempt);
      // For the client, the reply ends here.
      void this.#takePosition(this.#watch.isComplete && this.#isSaving);
      if (attempt) take.parallel?.live.end(attempt);
      this.windDown();
    };
    // The client may have left while its request waited for a script's delay or for its turn.
    if (response.destroyed) leave();
    else response.on('close', leave);
  }

  /** The client has gone or the proxy is stopping: go on only if there is an answer to finish and save. */
  windDown(): void {
    this.#isUnwanted = true;
    if (this.#isOver) return;
    const { dialect, request } = this.asked.print;
    const isUnknown = this.#copy?.framer.isStream && !isGeneration(dialect);
    const isUseless = !this.attempt || this.#fault || this.#watch.hasFailed;
    const mayNeverEnd = isUnknown && request.method === 'GET' && !streamedResponseOf(request);
    this.#stream?.leave(this.#elapsed());
    if (mayNeverEnd || (isUseless && this.response.destroyed)) this.abort();
    else if (this.#watch.isComplete) this.#linger ??= setTimeout(() => this.abort(), LINGER_MS);
    else if (isUnknown) this.#linger ??= setTimeout(() => this.abort(), UNKNOWN_LINGER_MS);
  }

  /** True once the client has had the end of a stream, which SDKs do not wait past, or has left an event stream. */
  get isDelivered(): boolean {
    return (this.#watch.isComplete || !!this.#stream?.isOpen) && this.#isUnwanted;
  }

  abort(): void {
    this.#control.abort();
  }

  async run(upstream: Upstream): Promise<LiveResult> {
    const reservation = Reservation.of(this.response.req);
    reservation?.hold();
    try {
      return await this.#relay(await upstream.call(callOf(this.incoming), this.#control.signal));
    } catch (error) {
      this.#giveUp(NEVER_SENT.includes(asRepriseError(error).code) ? undefined : messageOf(error));
      throw error;
    } finally {
      this.#isOver = true;
      if (this.attempt) this.take.parallel?.live.end(this.attempt);
      this.#stream?.end();
      clearTimeout(this.#linger);
      reservation?.release();
    }
  }

  async #relay(live: LiveReply): Promise<LiveResult> {
    const { attempt, response, settings } = this;
    const { status, headers } = live;
    const { path } = this.asked.print.request;
    settings.learn(headers);
    if (live.signed) {
      settings.learn(live.signed);
      this.#hasDummyKey = false;
    }
    const body = status < 300 ? live.body : await this.#checkStatus(live);
    const copy = new ReplyCopy(live, path, response, settings.maxBodyBytes, this.#watch);
    this.#copy = copy;
    if (this.#isUnwanted) this.windDown();
    else this.#stream?.seeHeaders(live, copy);
    // With no content-length, the client has the whole reply only when we end it, which is after it is saved.
    response.writeHead(status, {
      ...(settings.links?.headers(headers) ?? headers),
      'x-reprise': attempt && !this.#fault ? 'recorded' : 'forwarded',
    });
    // Usually the first event has come with the headers, and they leave together.
    if (copy.framer.isStream) setImmediate(() => copy.hasBegun || response.writableEnded || response.flushHeaders());

    const holdsBack = !!settings.links && hasLinksInBody(path) && !headers['content-encoding'];
    const last = this.#last;
    let endedCleanly = true;
    try {
      for await (const chunk of body) {
        const isLast = this.#see(copy, chunk);
        if (holdsBack && copy.passed) throw new Error(this.#fault);
        if (this.#isUnwanted) this.windDown();
        if (holdsBack) continue;
        if (!this.#isSaving) last.release();
        // A parallel reply gets its position when the upstream closes it, which is usually a moment later.
        if (last.isHolding || (isLast && this.#isSaving)) last.hold(chunk, this.#order?.hasGroup ? GAP_MS : 0);
        // What is being saved is in memory anyway; anything else waits for a slow reader.
        else if (!response.destroyed && !response.write(chunk) && (!attempt || this.#fault))
          await drained(response, this.#control.signal);
      }
      copy.end(this.#elapsed());
    } catch {
      endedCleanly = false;
      // The upstream held the stream open after its last line, and the client has that line.
      if (this.#control.signal.aborted && this.#watch.isComplete) copy.framer.end(this.#elapsed());
    }

    const whole = copy.reply;
    const isLeft = this.#stream?.isLeft(endedCleanly);
    this.#stream?.noteSteps(whole, isLeft);
    const rest = holdsBack && settings.links ? bodyBytes(settings.links.reply(whole, path)) : undefined;
    const fault = this.#fault ?? (attempt && !isLeft ? endFault(attempt, whole, this.#watch, endedCleanly) : undefined);
    const turn = this.#takePosition(!fault);
    const result = this.#settle(whole, fault);
    if (turn) {
      last.holdUntilReleased();
      await turn;
    }
    last.release();
    if (endedCleanly) response.end(rest);
    // What has been written still reaches the client, and then the connection breaks, as the upstream's did.
    else response.socket?.destroySoon();
    return endedCleanly || result.outcome === 'recorded' ? result : { ...result, outcome: 'failed' };
  }

  get #isSaving(): boolean {
    return !!this.attempt && !this.attempt.isSuperseded && !this.#fault && !this.#watch.hasFailed;
  }

  /** Only the first call counts. Later replies are ordered after this one only if the client has it in full. */
  #takePosition(isWhole: boolean): Promise<void> | undefined {
    const { attempt } = this;
    const order = this.#order;
    this.#order = undefined;
    if (!order || !attempt) return undefined;
    return isWhole ? order.append(attempt) : void order.follow(attempt);
  }

  /** True if the stream is complete, and this chunk adds to it. */
  #see(copy: ReplyCopy, chunk: Buffer): boolean {
    const hasNews = copy.push(chunk, this.#elapsed());
    if (copy.passed === 'memory' && this.#isSaving) this.take.tally.error(`A reply was not saved. ${noRoom().message}`);
    if (copy.passed) this.#fault ??= PAST_LIMIT[copy.passed];
    if (!hasNews || !this.#watch.isComplete) return false;
    // Some models mark every chunk as the last, and go on.
    this.#linger?.refresh();
    return true;
  }

  #draft(reply: Reply): void {
    const attempt = this.attempt as Attempt;
    if (!this.#isSaving || (this.#watch.isRefused && endFault(attempt, reply, this.#watch, true))) return;
    this.#stream?.noteSteps(reply);
    this.#guard(() => this.take.recorder.draft(attempt, reply, this.#origin()));
  }

  #settle(reply: Reply, fault: string | undefined): LiveResult {
    const { take, attempt } = this;
    const { status } = reply;
    if (!attempt) return { outcome: 'forwarded', status, reply };
    if (fault) {
      this.#giveUp(fault);
      return { outcome: 'forwarded', status, reply, note: `not saved: ${fault}` };
    }
    const isWritten = this.#guard(() => take.recorder.save(attempt, reply, this.#origin()));
    if (isWritten === undefined) return { outcome: 'failed', status, reply, note: this.#fault };
    if (!isWritten) take.tally.unchanged++;
    return { outcome: 'recorded', status, reply, note: isWritten ? undefined : 'same as before' };
  }

  /** The client still gets a reply that cannot be saved, as it has been paid for; but the run fails. */
  #guard<T>(save: () => T): T | undefined {
    try {
      return save();
    } catch (error) {
      this.#fault = messageOf(error);
      this.take.tally.error(this.#fault);
      return undefined;
    }
  }

  #giveUp(why?: string): void {
    const { take, attempt } = this;
    if (!attempt) return;
    this.#guard(() => take.recorder.abandon(attempt));
    if (why !== undefined) take.recorder.leaveOut(attempt, why);
  }

  /** Decides whether an error or a redirect is saved, and gives its body. */
  async #checkStatus({ status, headers, body }: LiveReply): Promise<AsyncIterable<Buffer>> {
    const { take, attempt, settings } = this;
    const hasDummyKey = this.#hasDummyKey;
    const faultOf = (...frames: string[]): string | undefined =>
      attempt &&
      statusFault({ take, attempt, hasDummyKey, saveStatus: settings.saveStatus }, { status, headers, frames });
    // The status alone decides whether to go on if the client leaves meanwhile.
    this.#fault = faultOf();
    if (status < 400 || !(attempt || hasDummyKey)) return body;
    if (this.#isUnwanted) this.windDown();
    const error = await readErrorBody(body);
    this.#fault = faultOf(error.text);
    if (hasDummyKey) this.#explainDummyKey(status, error.text);
    return error.body;
  }

  /** A local server may take any key, so the dummy is tried. A refusal of it is put into clear words. */
  #explainDummyKey(status: number, text: string): void {
    const said = tryParse(text) ?? text;
    if (status === 400 ? !isAboutAccount(said) : ![401, 403].includes(status) || isRefusal(said)) return;
    const { route } = this.incoming;
    const variable = ROUTES.get(route)?.keys?.[0] ?? ROUTES.get(route)?.login ?? 'the key';
    throw new RepriseError(
      'dummy_key',
      `This request is not in cassette "${this.take.cassette}", so it went live, but there is no real key for ${route}: only Reprise's dummy. ` +
        `Set ${variable} in the environment or in .env to record it. The upstream said ${status}: ${clip(oneLine(text.trim()), 200)}`,
    );
  }

  #origin(): string | undefined {
    return this.settings.links?.isUsed ? this.settings.links.upstream : undefined;
  }

  #elapsed(): number {
    return Math.round(performance.now() - this.#start);
  }
}
