import { at, type Json } from '../../core/json.js';
import { isRequest, methodOf } from '../../dialects/mcp.js';
import type { PendingRecording } from '../transcript.js';
import { type ClientMessage, keyOf } from './client-message.js';

/** A request that the live server has yet to answer. */
export interface Pending {
  call: ClientMessage;
  /** The request's own, then one for each answer that the client gave on the way. None for a ping. */
  drafts: PendingRecording[];
  abort?: AbortController;
  isAnswered?: boolean;
  /** Set for a replayed handshake that is sent to a late server. The client must not get a second response. */
  onRepeated?(): void;
}

/** A request of the live server that the client has yet to answer. */
export interface LiveServerRequest {
  method: string;
  draft?: PendingRecording;
  pending?: Pending;
}

/** A live connection's open requests by their key, and which of them a message of the server is about. */
export class PendingCalls extends Map<string, Pending> {
  /** `via` is the request on whose stream the id came. */
  named(id: Json | undefined, via?: Pending): Pending | undefined {
    return id === undefined ? undefined : this.get((via?.call.scope ?? '') + keyOf(id));
  }

  /** The request that a server's message most likely belongs to, as stdio does not say. `latest` is the client's last message. */
  ownerOf(message: Json, latest?: PendingRecording): Pending | undefined {
    const open = [...this.values()].filter(({ call }) => call.isOpen && !call.isListen);
    if (isRequest(message)) return open.at(-1);
    const token = keyOf(at(message, 'params', 'progressToken'));
    if (token) return open.find(({ call }) => call.token === token);
    const isLog = methodOf(message) === 'notifications/message';
    return isLog ? open.find(({ drafts }) => drafts.at(-1) === latest) : undefined;
  }
}
