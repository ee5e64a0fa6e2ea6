import type { ServerResponse } from 'node:http';
import { RepriseError } from '../../../core/error.js';
import { type Exchange, targetOf } from '../../../core/exchange.js';
import { clip } from '../../../core/text.js';
import { answerOf, modelOf, tokensOf } from '../../../dialects/conversation.js';
import type { Redactor } from '../../../redact/redactor.js';
import type { Run } from '../../../take/run.js';
import type { WatchedExchange, WatchedTake } from '../../../take/watcher.js';
import type { Said } from '../../../trajectory/turns.js';
import type { TrafficDetail, TrafficRow, ViewTurn } from '../api.js';
import { imageAnswer } from './images.js';
import { countIn, type Endpoints, json, needed, type Query } from './reply.js';
import { viewTurns } from './turns.js';

const MOST_KEPT = 200;
const MOST_BYTES = 32 << 20;
const TICK_MS = 100;
/** How much of a tick one reader may take from proxied traffic. */
const BUDGET_MS = 5;
/** A page that reloads, or looks at something else for a moment, finds its traffic still there. */
const LINGER_MS = 60_000;

interface TrafficEntry {
  number: number;
  exchange: WatchedExchange;
  cassette: string;
  test?: string;
  redactor: Redactor;
  bytes?: number;
  row?: TrafficRow;
}

/** Where Reprise answered with an error of its own, the reply is empty. */
const saidOf = ({ request, reply, status, outcome }: Exchange): Said => ({
  request,
  reply: reply ?? { status, headers: {}, framing: 'whole', frames: [], times: [] },
  outcome,
});

function rowOf(entry: TrafficEntry): TrafficRow {
  if (entry.row) return entry.row;
  const { number, redactor } = entry;
  const exchange = entry.exchange.read();
  const { request, outcome, status, startedAt, ms } = exchange;
  const said = saidOf(exchange);
  const [{ steps }, tokens] = [answerOf(said), tokensOf(said)];
  const [cassette = '', test, target = '', model] = [
    entry.cassette,
    entry.test,
    targetOf(request),
    modelOf(request),
  ].map((text) => text && redactor.text(text));
  const { kind, name, text = '' } = steps.find((step) => step.kind !== 'reasoning') ?? steps[0] ?? {};
  const label = !kind || kind === 'assistant' ? '' : `${kind}: ${kind === 'call' ? `${name} ` : ''}`;
  const preview = clip(label + text, 200);
  entry.row = { number, cassette, test, outcome, target, model, status, startedAt, ms, tokens, preview };
  return entry.row;
}

/** The latest exchanges of a proxy. It watches only while a viewer is open, and does its work between exchanges. */
export class Traffic {
  #recent: TrafficEntry[] = [];
  #count = 0;
  /** Each stream, with the number of the last row that it was sent. */
  readonly #readers = new Map<ServerResponse, number>();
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
  }

  stream(response: ServerResponse): void {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write('retry: 1000\n\n');
    this.#readers.set(response, 0);
    response.on('close', () => this.#readers.delete(response));
  }

  #note({ cassette, test, redactor }: WatchedTake, exchange: WatchedExchange): void {
    const entry = { number: ++this.#count, exchange, cassette, test: test?.title, redactor };
    if (this.#recent.push(entry) > MOST_KEPT) this.#recent.shift();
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
    // Nothing is queued for a reader that is behind: it goes on from what is still kept when it has caught up.
    for (const [response, last] of this.#readers) {
      const deadline = performance.now() + BUDGET_MS;
      for (const entry of this.#recent.filter(({ number }) => number > last)) {
        if (response.writableNeedDrain || performance.now() > deadline) break;
        this.#readers.set(response, entry.number);
        response.write(`data: ${JSON.stringify(rowOf(entry))}\n\n`);
      }
    }
  }

  #find(query: Query): TrafficEntry {
    const number = countIn(query, 'number');
    const entry = this.#recent.find((each) => each.number === number);
    if (!entry)
      throw new RepriseError('not_found', `Exchange ${number} is not among the latest, which alone are kept.`);
    return entry;
  }

  #detail(entry: TrafficEntry): TrafficDetail {
    const exchange = entry.exchange.read();
    const [said, row, number] = [saidOf(exchange), rowOf(entry), `${entry.number}`];
    const { turns, toolSets } = viewTurns('', [{ ...said, id: number, world: { now: row.startedAt } }], () => ({
      number,
    }));
    const turn = turns[0] as ViewTurn;
    if (!exchange.reply) return { row, request: said.request, turn: { ...turn, answer: [] }, toolSets };
    return { row, request: said.request, reply: said.reply, turn, toolSets };
  }
}
