import type { ServerResponse } from 'node:http';
import { RepriseError } from '../../../core/error.js';
import { type Exchange, targetOf } from '../../../core/exchange.js';
import type { Step } from '../../../core/step.js';
import { clip } from '../../../core/text.js';
import { answerOf, modelOf, tokensOf } from '../../../dialects/conversation.js';
import type { Redactor } from '../../../redact/redactor.js';
import type { Run } from '../../../take/run.js';
import type { WatchedExchange, WatchedTake } from '../../../take/watcher.js';
import { type Said, turnsOf } from '../../../trajectory/turns.js';
import type { TrafficDetail, TrafficRow, TrafficState, ViewTurn } from '../api.js';
import { imageAnswer } from './images.js';
import { countIn, type Endpoints, json, needed, type Query } from './reply.js';
import { viewTurns } from './turns.js';

const MOST_KEPT = 200;
const MOST_IN_FLIGHT = 100;
const MOST_BYTES = 32 << 20;
const TICK_MS = 100;
/** How much of a tick one reader may take from proxied traffic. */
const BUDGET_MS = 5;
/** An open page keeps asking for `info`, but in a hidden tab a browser may let it do so only once a minute. */
const LINGER_MS = 120_000;

interface TrafficEntry {
  run: string;
  number: number;
  isInFlight?: boolean;
  /** The number that it had while it was in flight. */
  flight?: number;
  exchange: WatchedExchange;
  cassette: string;
  folder: string;
  test?: string;
  redactor: Redactor;
  bytes?: number;
  row?: TrafficRow;
}

interface Reader {
  /** The number of the last row that it was sent. */
  last: number;
  /** The last `TrafficState` that it was sent, as JSON. */
  state?: string;
}

/** Where Reprise answered with an error of its own, the reply is empty. */
const saidOf = ({ request, reply, status, outcome }: Exchange): Said => ({
  request,
  reply: reply ?? { status, headers: {}, framing: 'whole', frames: [], times: [] },
  outcome,
});

/** A reply that the upstream broke off has no message: the client's connection broke too. */
const errorOf = ({ error, outcome, note }: Exchange): string | undefined =>
  error ?? (outcome === 'failed' ? (note ?? 'The reply broke off before its end.') : undefined);

/** A whole turn reads the request too, so it is made only for a reply that no dialect reads, such as an MCP result. */
function answerSteps(said: Said): Step[] {
  const { steps } = answerOf(said);
  return steps.length ? steps : (turnsOf([said])[0]?.answer ?? []);
}

function rowOf(entry: TrafficEntry): TrafficRow {
  if (entry.row) return entry.row;
  const { run, number, redactor } = entry;
  const exchange = entry.exchange.read();
  const { request, status, startedAt, ms } = exchange;
  const outcome = entry.isInFlight ? 'in flight' : exchange.outcome;
  const said = saidOf(exchange);
  const [steps, tokens] = [exchange.reply ? answerSteps(said) : [], tokensOf(said)];
  const [cassette = '', test, target = '', model] = [
    entry.cassette,
    entry.test,
    targetOf(request),
    modelOf(request),
  ].map((text) => text && redactor.text(text));
  const { kind, name, text = '' } = steps.find((step) => step.kind !== 'reasoning') ?? steps[0] ?? {};
  const label = !kind || kind === 'assistant' ? '' : `${kind}: ${kind === 'call' ? `${name} ` : ''}`;
  const preview = clip(errorOf(exchange) ?? label + text, 200);
  entry.row = { run, number, cassette, test, outcome, target, model, status, startedAt, ms, tokens, preview };
  return entry.row;
}

function removeCall(entries: TrafficEntry[], call: WatchedExchange): TrafficEntry | undefined {
  const at = entries.findIndex(({ exchange }) => exchange.isSameCall(call));
  return at < 0 ? undefined : entries.splice(at, 1)[0];
}

/** The latest exchanges of a proxy. It watches only while a viewer is open, and does its work between exchanges. */
export class Traffic {
  #recent: TrafficEntry[] = [];
  #count = 0;
  #flights: TrafficEntry[] = [];
  #flightCount = 0;
  readonly #readers = new Map<ServerResponse, Reader>();
  #lastAsked = 0;
  #stop?: () => void;

  readonly endpoints: Endpoints = {
    traffic: () => json(this.#recent.map(rowOf)),
    exchange: (query) => json(this.#detail(this.#find(query))),
    image: (query) => imageAnswer(saidOf(this.#find(query).exchange.read()), needed(query, 'key')),
  };

  constructor(private readonly run: Run) {}

  /** Says that a viewer is open. */
  wake(): void {
    this.#lastAsked = Date.now();
    if (this.#stop) return;
    const unwatch = this.run.watch({ exchanged: (take, exchange) => this.#note(take, exchange) });
    const timer = setInterval(() => {
      try {
        this.#tick();
      } catch {
        // An exchange that cannot be shown must not end the proxy. Readers see a gap in the numbers.
        this.#recent = [];
      }
    }, TICK_MS).unref();
    this.#stop = () => {
      unwatch();
      clearInterval(timer);
    };
  }

  sleep(): void {
    this.#stop?.();
    this.#stop = undefined;
    this.#recent = [];
    this.#flights = [];
  }

  stream(response: ServerResponse): void {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write('retry: 1000\n\n');
    this.#readers.set(response, { last: 0 });
    response.on('close', () => this.#readers.delete(response));
  }

  #entryOf({ cassette, index, test, redactor }: WatchedTake, exchange: WatchedExchange, number: number): TrafficEntry {
    return { run: this.run.runTag, number, exchange, cassette, folder: index.source, test: test?.title, redactor };
  }

  #note(take: WatchedTake, exchange: WatchedExchange): void {
    const flight = removeCall(this.#flights, exchange)?.number;
    const entry = { ...this.#entryOf(take, exchange, ++this.#count), flight };
    if (this.#recent.push(entry) > MOST_KEPT) this.#recent.shift();
  }

  #updateFlights(): void {
    const known = this.#flights;
    this.#flights = this.run
      .inFlight()
      .slice(0, MOST_IN_FLIGHT)
      .map(
        ([take, call]) =>
          removeCall(known, call) ?? { ...this.#entryOf(take, call, ++this.#flightCount), isInFlight: true },
      );
  }

  #state(): TrafficState {
    this.#updateFlights();
    const oldest = this.#recent[0]?.number ?? this.#count + 1;
    return { run: this.run.runTag, oldest, inFlight: this.#flights.map(rowOf) };
  }

  #tick(): void {
    if (this.#readers.size) this.#lastAsked = Date.now();
    else if (Date.now() - this.#lastAsked > LINGER_MS) this.sleep();
    let bytes = 0;
    const lastTooMany = this.#recent.findLastIndex((entry, index, { length }) => {
      entry.bytes ??= entry.exchange.size();
      bytes += entry.bytes;
      return bytes > MOST_BYTES && index < length - 1;
    });
    this.#recent.splice(0, lastTooMany + 1);
    if (!this.#readers.size) return;
    const state = JSON.stringify(this.#state());
    // Nothing is queued for a reader that is behind: it goes on from what is still kept when it has caught up.
    for (const [response, reader] of this.#readers) {
      const deadline = performance.now() + BUDGET_MS;
      for (const entry of this.#recent.filter(({ number }) => number > reader.last)) {
        if (response.writableNeedDrain || performance.now() > deadline) break;
        reader.last = entry.number;
        response.write(`data: ${JSON.stringify(rowOf(entry))}\n\n`);
      }
      if (response.writableNeedDrain || reader.state === state) continue;
      reader.state = state;
      response.write(`event: state\ndata: ${state}\n\n`);
    }
  }

  #find(query: Query): TrafficEntry {
    if (query.run && query.run !== this.run.runTag)
      throw new RepriseError('not_found', 'The proxy has restarted since this exchange, and has not kept it.');
    // With no stream open, nothing else brings the calls in flight up to date.
    if (query.flight) this.#updateFlights();
    const key = query.flight ? 'flight' : 'number';
    const number = countIn(query, key);
    const entry =
      this.#recent.find((each) => each[key] === number) ??
      (query.flight && this.#flights.find((each) => each.number === number));
    if (!entry) throw new RepriseError('not_found', 'This exchange is not among the latest, which alone are kept.');
    return entry;
  }

  #detail(entry: TrafficEntry): TrafficDetail {
    const exchange = entry.exchange.read();
    const { request, reply, cause, note } = exchange;
    const [row, number] = [rowOf(entry), `${entry.number}`];
    const address = { run: entry.run, [entry.isInFlight ? 'flight' : 'number']: number };
    const { turns, toolSets } = viewTurns(
      '',
      [{ ...saidOf(exchange), id: number, world: { now: row.startedAt } }],
      () => address,
    );
    const ms = entry.isInFlight ? Date.now() - row.startedAt : row.ms;
    const turn = { ...(turns[0] as ViewTurn), ms, ...(!reply && { answer: [] }) };
    const folder = this.run.store.files(entry.folder).length ? entry.folder : undefined;
    return { row, folder, error: errorOf(exchange), cause, note, request, reply, turn, toolSets };
  }
}
