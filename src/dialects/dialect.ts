import type { Headers, Request } from '../core/exchange.js';
import type { Json, JsonObject } from '../core/json.js';
import type { Answer, Step } from '../core/step.js';
import type { Event } from '../wire/event.js';

/** What an event says about its stream. `more`: it belongs to this dialect, and the stream goes on. */
type StreamProgress = 'more' | 'complete' | 'error';

/** `call`: the client or the model made this id up. `result`: it refers to a call. */
type IdRole = 'call' | 'result';

/**
 * `fetched`: it may name something for the provider to fetch. `signed`: reasoning that must come back as it was sent.
 * `payload`: a tool's own data, in which no key means anything to the provider.
 */
type ValueRole = 'fetched' | 'signed' | 'payload';

interface ErrorShape {
  body: JsonObject;
  headers?: Headers;
}

/** How to read one API's requests and replies. It does no I/O. */
export interface Dialect {
  name: string;
  /** Top-level fields of a request that the model reads. */
  fields: { system: string[]; tools: string[]; messages: string[] };
  /** Where a request has JSON Schemas, as dotted paths without list positions. */
  schemas?: string[];
  /** Top-level fields that cannot change the answer. */
  bookkeeping: string[];
  /** Top-level values that mean the same as leaving the field out. */
  defaults: JsonObject;
  /** True if a string in place of the list of messages means one message of the user. */
  takesBareText?: boolean;
  /** True if the provider keeps each answer by default, and a later request may name it instead of sending history. */
  storesAnswers?: boolean;
  /** The field of a message that lists its blocks. Default: `content`. */
  blocksField?: string;
  /** True if a message with the role `tool` has a block for each result. Otherwise it is one result. */
  groupsResults?: boolean;
  /** For an API in which neither `stream` nor the path asks for a stream. */
  isStream?(request: Request): boolean;
  /** The end of a path that only chooses between a streamed and a whole reply. */
  framingSuffix?: RegExp;
  /** Normalises a whole body, where that takes more than dropping top-level fields. */
  plainBody?(body: JsonObject): JsonObject;
  /** Normalises a message, so that equivalent spellings come out equal. */
  plain(message: JsonObject): JsonObject;
  /** `path` is the dotted path inside a message, without list positions. */
  idRole(path: string, message: Json): IdRole | undefined;
  /** What the value at `key` of a block is, where the key alone does not tell. */
  valueRole?(key: string, block: JsonObject): ValueRole | undefined;
  steps(message: Json): Step[];
  /** What else a message says. Only a transcript has these steps, after the others. */
  extraSteps?(message: Json): Step[];
  /** True if one text may come as several blocks, as on both sides of a citation. */
  splitsText?: boolean;
  /** Where a reply's events have the sources that it cites, as dotted paths without list positions. */
  citations?: string[];
  /** Likewise, where they say more about why it ended. */
  endingDetails?: string[];
  /** The message with `text` as the tool's result that is at `index` in its `steps`. */
  withResult?(message: Json, index: number, text: string): Json;
  /** Undefined for an event of another dialect. It adds the index of each choice that ends to `finished`. */
  progress(event: Event, request: Json, finished: Set<Json>): StreamProgress | undefined;
  /** Adds one event, or a whole unstreamed body, to the answer. */
  read(data: Json, answer: Answer): void;
  /** One of Reprise's own errors, such as a miss, in the shape that the API's clients show. */
  error(status: number, code: string, message: string): ErrorShape;
  /** The status of a miss, if it is not 400. */
  refusalStatus?: number;
}

/** True if the message as a whole is a tool's result, whatever blocks it has. */
export const isOneResult = (message: JsonObject, { groupsResults }: Dialect): boolean =>
  message.role === 'tool' && !groupsResults;

export const idsAt =
  (roles: Record<string, IdRole>): Dialect['idRole'] =>
  (path) =>
    Object.hasOwn(roles, path) ? roles[path] : undefined;
