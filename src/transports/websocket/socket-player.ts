import type { Position, Reply } from '../../core/exchange.js';
import { at, type Json, tryParse } from '../../core/json.js';
import { replaceScalar } from '../../wire/json-literals.js';
import { MOST_BACKLOG, type SocketEnd } from '../../wire/socket-end.js';
import { sendFrame } from './frames.js';

/** Ids that a client makes up and matching ignores: their field, and where the server quotes them. */
const ECHOES: { field: string; place: string[]; applies(message: Json | undefined): boolean }[] = [
  { field: 'event_id', place: ['error', 'event_id'], applies: () => true },
  { field: 'id', place: ['id'], applies: (message) => !!at(message, 'jsonrpc') && !at(message, 'method') },
];

/** Sends the recorded side of one socket, in order. */
export class SocketPlayer {
  /** The present id for each recorded one that differs, both as JSON. */
  readonly #ids = new Map<string, string>();
  readonly #queue: { text: string; kind?: string; due: number }[] = [];
  #next = 0;
  #timer?: NodeJS.Timeout;
  #isBlocked = false;

  constructor(
    private readonly client: SocketEnd,
    private readonly pace: number,
  ) {}

  noteIds(recorded: Json, present: Json): void {
    for (const { field } of ECHOES) {
      const [was, is] = [recorded, present].map((message) => JSON.stringify(at(message, field)));
      if (was && is && was !== is) this.#ids.set(field + was, is);
      else this.#ids.delete(field + was);
    }
  }

  play({ frames, times }: Reply, { kinds }: Position = {}): void {
    const start = performance.now();
    for (const [index, text] of frames.entries())
      this.#queue.push({
        text: this.#withIds(text),
        kind: kinds?.[index],
        due: start + (times[index] ?? 0) * this.pace,
      });
    this.#go(false);
  }

  /** Goes on if it was waiting for the client to read. */
  resume(): void {
    if (this.#isBlocked) this.#go(false);
  }

  /** Sends at once what is still waiting. */
  catchUp(): void {
    this.#go(true);
  }

  #go(isHurried: boolean): void {
    clearTimeout(this.#timer);
    for (let frame = this.#queue[this.#next]; frame; frame = this.#queue[++this.#next]) {
      this.#isBlocked = !isHurried && this.client.backlog() > MOST_BACKLOG;
      if (this.#isBlocked) return;
      const wait = frame.due - performance.now();
      if (wait >= 1 && !isHurried) {
        this.#timer = setTimeout(() => this.#go(false), wait);
        return;
      }
      sendFrame(this.client, frame.text, frame.kind);
    }
    this.#queue.length = 0;
    this.#next = 0;
  }

  #withIds(text: string): string {
    if (!this.#ids.size || !/"(?:error|jsonrpc)"/.test(text)) return text;
    const message = tryParse(text);
    return ECHOES.reduce((rest, { field, place, applies }) => {
      const present = applies(message) && this.#ids.get(field + JSON.stringify(at(message, ...place)));
      return present ? replaceScalar(rest, place, present) : rest;
    }, text);
  }
}
