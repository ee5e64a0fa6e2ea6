import { randomUUID } from 'node:crypto';
import { RepriseError } from '../../../core/error.js';
import { at, isObject, type Json, type JsonObject, textAt } from '../../../core/json.js';
import type { Take } from '../../../take/take.js';
import { stringifyExactly } from '../../../wire/json-number.js';
import type { Services } from '../../services.js';
import { keyOf, lineOutlet, rpcResult } from '../client-message.js';
import { Connection } from '../connection.js';
import type { Outgoing } from '../link.js';
import { EarlyCalls } from '../order/early-calls.js';
import { serverOf } from '../order/mcp-server.js';
import type { Scripting } from '../scripting.js';

/** Answers one POST of the client with JSON text. */
type Answer = (text: string) => void;

interface OpenCall {
  /** Names it in later POSTs. A client that may cancel it before any answer chooses this itself. */
  run: string;
  message: JsonObject;
  line: string;
  /** For the POST that is waiting, if one is. */
  answer?: Answer;
  /** Present while the client is running the function. */
  live?: Outgoing;
}

const errorText = (message: string): string => JSON.stringify({ error: { message } });

/**
 * A take's recorded tools, as one MCP connection whose live server is the client's own process. The client posts a
 * call, and gets either its response or `{ run: ID }`. In that case it runs the function and posts how that ended.
 */
export class RecordedTools {
  readonly #connection: Connection;
  readonly #open = new Map<string, OpenCall>();
  readonly #early: EarlyCalls<OpenCall>;
  #calls = 0;

  constructor(
    services: Services,
    scripting: Scripting,
    private readonly take: Take,
    private readonly route: string,
    onClose: () => void,
  ) {
    this.#early = new EarlyCalls(
      ({ message }) => (take.repeats.isOnePass ? this.#connection.unusedBefore(message) : []),
      (call) => this.#send(call),
    );
    this.#connection = new Connection(services, scripting, take, {
      route,
      query: '',
      isShared: true,
      sendApart() {},
      connect: () => ({ send: (outgoing) => this.#run(outgoing), end() {}, close() {} }),
      onClose: () => {
        for (const { answer } of this.#early.clear()) answer?.(errorText('The take is closed.'));
        onClose();
      },
    });
  }

  receive(body: Json | undefined, answer: Answer): void {
    const [name, run, failure] = ['name', 'run', 'failure'].map((key) => textAt(body, key));
    if (name && isObject(body)) this.#begin(name, body, answer);
    else if (run) this.#end(run, at(body, 'result'), failure, answer);
    else throw new RepriseError('bad_request', failure ?? 'A call of a recorded tool needs a name.');
  }

  #begin(name: string, body: JsonObject, answer: Answer): void {
    // The mark is part of the request, so that a recording made with another mark does not answer.
    const readOnly = body.readOnly === true;
    const params = { name, arguments: body.arguments ?? {}, ...(readOnly && { readOnly }) };
    const message = { jsonrpc: '2.0', id: ++this.#calls, method: 'tools/call', params };
    this.#early.add({ run: textAt(body, 'run') ?? randomUUID(), message, line: stringifyExactly(message), answer });
  }

  #send(call: OpenCall): void {
    const { run, message } = call;
    const readOnly = at(message, 'params', 'readOnly') === true || undefined;
    serverOf(this.take, this.route).noteTool(textAt(message, 'params', 'name'), readOnly);
    this.#open.set(run, call);
    const outlet = lineOutlet((line) => {
      this.#open.delete(run);
      call.answer?.(line);
    });
    this.#connection.receive(message, call.line, outlet);
  }

  #run(outgoing: Outgoing): void {
    const call = [...this.#open.values()].find(({ line }) => line === outgoing.line) as OpenCall;
    call.answer?.(JSON.stringify({ run: call.run }));
    Object.assign(call, { live: outgoing, answer: undefined });
  }

  /** With neither a result nor a failure, the function was cancelled. */
  #end(run: string, result: Json | undefined, failure: string | undefined, answer: Answer): void {
    const call = this.#open.get(run);
    this.#open.delete(run);
    if (call) {
      const id = keyOf(call.message.id) as string;
      call.answer?.(errorText('The call was cancelled.'));
      call.answer = undefined;
      if (failure && call.live) call.live.onFailure(new RepriseError('bad_usage', failure));
      else if (isObject(result) && call.live) call.live.onMessage(rpcResult(id, result));
      else this.#connection.cancel(id);
    }
    answer('{}');
  }
}
