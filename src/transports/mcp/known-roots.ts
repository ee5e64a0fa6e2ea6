import { setTimeout as delay } from 'node:timers/promises';
import { at, type Json, type JsonObject } from '../../core/json.js';
import { Latch } from '../../core/latch.js';
import { isRequest, methodOf } from '../../dialects/mcp.js';
import { stringifyExactly } from '../../wire/json-number.js';
import { ClientMessage, lineOutlet } from './client-message.js';

/** How long a server gets to ask for the roots after the handshake, and then to take them in: it does not say when. */
const ASK_MS = 1000;
const TAKE_IN_MS = 100;

/** The roots that a client gave in replay. A server that joins late must have them before the next call. */
export class KnownRoots {
  readonly #asked = new Latch();

  constructor(private readonly call: ClientMessage) {}

  /** The client's answer, if this is the server's request for it. */
  answer(request: Json): ClientMessage | undefined {
    if (!isRequest(request) || methodOf(request) !== 'roots/list') return undefined;
    const { headers, scope } = this.call;
    const message = { ...(this.call.message as JsonObject), id: at(request, 'id') as Json };
    const nowhere = (): void => {};
    this.#asked.open();
    return new ClientMessage(message, stringifyExactly(message), headers, lineOutlet(nowhere), scope, nowhere);
  }

  async given(): Promise<void> {
    await Promise.race([this.#asked.opened, delay(ASK_MS, undefined, { ref: false })]);
    await delay(TAKE_IN_MS);
  }
}
