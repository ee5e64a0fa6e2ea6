import { at, type Json } from '../../core/json.js';
import { isRequest, methodOf } from '../../dialects/mcp.js';
import type { Part } from '../transcript.js';
import { type Call, keyOf } from './call.js';

/** A request that the live server has yet to answer. */
export interface Pending {
  call: Call;
  /** The request's own, then one for each answer that the client gave on the way. None for a ping. */
  parts: Part[];
  abort?: AbortController;
  isAnswered?: boolean;
  /** For a request that is said again: the client has had its response already. */
  onRepeated?(): void;
}

/** A request of the live server that the client has yet to answer. */
export interface LiveAsk {
  method: string;
  part?: Part;
  pending?: Pending;
}

/** A live connection's open requests by their key, and which of them a message of the server is about. */
export class PendingCalls extends Map<string, Pending> {
  /** `via` is the request on whose stream the id came. */
  named(id: Json | undefined, via?: Pending): Pending | undefined {
    return id === undefined ? undefined : this.get((via?.call.scope ?? '') + keyOf(id));
  }

  /** The likeliest, on a transport that does not say. `latest` is what the client said last. */
  ownerOf(message: Json, latest?: Part): Pending | undefined {
    const open = [...this.values()].filter(({ call }) => call.isOpen && !call.isListen);
    if (isRequest(message)) return open.at(-1);
    const token = keyOf(at(message, 'params', 'progressToken'));
    if (token) return open.find(({ call }) => call.token === token);
    const isLog = methodOf(message) === 'notifications/message';
    return isLog ? open.find(({ parts }) => parts.at(-1) === latest) : undefined;
  }
}
