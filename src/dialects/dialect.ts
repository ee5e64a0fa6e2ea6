import type { Headers } from '../core/exchange.js';
import type { Json, JsonObject } from '../core/json.js';
import type { Answer, Step } from '../core/step.js';
import type { Event } from '../wire/event.js';

/** What an event says about its stream. `more`: it belongs to this dialect, and the stream goes on. */
type Progress = 'more' | 'complete' | 'error';

/** `call`: the client or the model made this id up. `result`: it refers to a call. */
type IdRole = 'call' | 'result';

interface ErrorShape {
  body: JsonObject;
  headers?: Headers;
}

/** An API shape. Pure: it reads and writes values, and does no I/O. */
export interface Dialect {
  name: string;
  /** Top-level fields of a request that the model reads. */
  fields: { system: string[]; tools: string[]; messages: string[] };
  /** Top-level fields that cannot change the answer. */
  bookkeeping: string[];
  /** Top-level values that mean the same as leaving the field out. */
  defaults: JsonObject;
  /** The one form of a whole body, where that takes more than dropping top-level fields. */
  plainBody?(body: JsonObject): JsonObject;
  /** The one form of a message that stands for all its equivalent forms. */
  plain(message: JsonObject): JsonObject;
  /** `path` is the dotted path inside a message, without list positions. */
  idRole(path: string, message: Json): IdRole | undefined;
  steps(message: Json): Step[];
  /** Undefined for an event that is not of this dialect. It keeps the choices that have ended in `finished`. */
  progress(event: Event, request: Json, finished: Set<Json>): Progress | undefined;
  /** Adds one event, or a whole unstreamed body, to the answer. */
  read(data: Json, answer: Answer): void;
  error(status: number, code: string, message: string): ErrorShape;
  /** The status of a miss, if it is not 400. */
  refusalStatus?: number;
}

export const idsAt =
  (roles: Record<string, IdRole>): Dialect['idRole'] =>
  (path) =>
    Object.hasOwn(roles, path) ? roles[path] : undefined;
