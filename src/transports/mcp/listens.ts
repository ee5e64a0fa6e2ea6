import { at, type Json, listAt, textAt, tryParse } from '../../core/json.js';
import { methodOf } from '../../dialects/mcp.js';
import type { ClientMessage } from './client-message.js';

function wants({ message }: ClientMessage, notice: Json | undefined): boolean {
  const filter = at(message, 'params', 'notifications');
  const [, list] = /^notifications\/(\w+)\/list_changed$/.exec(methodOf(notice) ?? '') ?? [];
  if (list) return at(filter, `${list}ListChanged`) === true;
  // An update may be of a part of the resource that was subscribed to.
  const uri = textAt(notice, 'params', 'uri');
  return !uri || listAt(filter, 'resourceSubscriptions').some((each) => uri.startsWith(String(each)));
}

/** The replayed `subscriptions/listen` requests of one connection. Clients that share it may use the same id. */
export class Listens {
  /** `heard` says when each message was last given to it. */
  #all: { recordedId?: string; call: ClientMessage; heard: Map<string, number> }[] = [];
  #clock = 0;

  add(recordedId: string | undefined, call: ClientMessage): void {
    this.#all = this.#all.filter((each) => each.call.isOpen || each.recordedId !== recordedId);
    this.#all.push({ recordedId, call, heard: new Map() });
  }

  /** The subscription that gets a recorded notification. One that went to two subscriptions was recorded twice, so they alternate. */
  next(recordedId: string, line: string): ClientMessage | undefined {
    const open = this.#all.filter(({ call }) => call.isOpen);
    const named = this.#all.filter((each) => each.recordedId === recordedId);
    // After `auto` has added to a cassette, the id may be that of another run's subscription.
    if (named.length < 2) return (named[0] ?? open.at(-1))?.call;
    const notice = tryParse(line);
    const [chosen] = named
      .filter(({ call }) => call.isOpen && wants(call, notice))
      .sort((a, b) => (a.heard.get(line) ?? 0) - (b.heard.get(line) ?? 0));
    chosen?.heard.set(line, ++this.#clock);
    return chosen?.call;
  }
}
