import { messageOf, RepriseError } from '../../core/error.js';
import { at, isObject, type Json, listAt, textAt } from '../../core/json.js';
import { readReply } from '../post.js';
import type { Values } from './values.js';

/** How a function ended. */
export interface Ending {
  value: unknown;
  isError: boolean;
  /** True if a function that is not `async` gave a promise of it. */
  isPromise?: boolean;
}

const CONTEXT_ADVICE = ' To leave an argument out, give its position in the option context.';

/**
 * The messages of one call of a recorded tool. It does no I/O, as its caller may or may not be able to await. A value
 * that cannot be stored or read gives a message too, which fails the test even if the agent swallows the error.
 */
export class ToolCall {
  /** Set once the take has said that the function must run. */
  run?: string;
  #failure?: RepriseError;

  constructor(
    private readonly name: string,
    private readonly values: Values,
  ) {}

  opening(args: unknown[], readOnly?: boolean): string {
    try {
      const own = args.map((arg, index) => this.values.write(arg, `arguments[${index}]`));
      const isInput = own.length === 1 && isObject(own[0]);
      return JSON.stringify({ name: this.name, readOnly, arguments: isInput ? own[0] : { $args: own } });
    } catch (error) {
      return this.#fail(`cannot be recorded: ${messageOf(error)}.${CONTEXT_ADVICE}`);
    }
  }

  /** The result is JSON in a text, which is how MCP tools give theirs. */
  closing({ value, isError, isPromise }: Ending): string {
    try {
      const stored = this.values.write(value, isError ? 'error' : 'result');
      const isJson = typeof stored !== 'string';
      const content = [{ type: 'text', text: isJson ? JSON.stringify(stored) : stored }];
      const _meta = { json: isJson, promise: isPromise };
      return JSON.stringify({ run: this.run, result: { content, isError: isError || undefined, _meta } });
    } catch (error) {
      return this.#fail(`cannot be recorded: ${messageOf(error)}.`);
    }
  }

  /** Takes the reply to any message, and gives the recorded result if it has one. */
  hear(text: string): Json | undefined {
    if (this.#failure) throw this.#failure;
    const reply = readReply(text);
    this.run = textAt(reply, 'run');
    return reply.result;
  }

  /** The recorded ending, or else the message which says that it cannot be read. */
  read(result: Json | undefined): Ending | string {
    try {
      const text = textAt(listAt(result, 'content')[0], 'text') ?? '';
      const value = at(result, '_meta', 'json') ? this.values.read(JSON.parse(text)) : text;
      return { value, isError: !!at(result, 'isError'), isPromise: !!at(result, '_meta', 'promise') };
    } catch (error) {
      return this.#fail(`cannot be replayed: ${messageOf(error)}.`);
    }
  }

  #fail(why: string): string {
    this.#failure = new RepriseError('bad_usage', `The tool ${this.name} ${why}`);
    return JSON.stringify({ run: this.run, failure: this.#failure.message });
  }
}
