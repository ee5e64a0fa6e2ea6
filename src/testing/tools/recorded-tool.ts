import { AsyncLocalStorage } from 'node:async_hooks';
import { types } from 'node:util';
import { RepriseError } from '../../core/error.js';
import { RECORDED_TOOLS } from '../../core/exchange.js';
import { processWide } from '../../core/process-wide.js';
import { post, postBlocking } from '../post.js';
import type { Class } from './classes.js';
import { ownArguments } from './context-arguments.js';
import type { TakeFinder } from './current-take.js';
import { type Ending, ToolCall } from './tool-call.js';
import { type Realm, Values } from './values.js';

export type ToolFunction = (...args: never[]) => unknown;

export interface ToolOptions {
  /** True if it changes nothing. Its calls may then be left out or reordered between two writes. */
  readOnly?: boolean;
  /** The positions of arguments that do not tell one call from another, such as a database handle. */
  context?: number[];
  /** The classes of its errors and values, beyond the built-in ones. */
  types?: Class[];
}

/** Below a take's URL. The tools are recorded as those of an MCP server with this name. */
const ENDPOINT = `/mcp/${RECORDED_TOOLS}/function`;
const OPTIONS = ['readOnly', 'context', 'types'];

/** Set while a recorded tool runs. The tools that it calls are not recorded, as replay will not call them. */
const running = processWide('running-tool', () => new AsyncLocalStorage<{ isOver: boolean }>());

const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown>)?.then === 'function';

function settle({ value, isError }: Ending): unknown {
  if (isError) throw value;
  return value;
}

function runBody(body: () => unknown): Ending | Promise<Ending> {
  const scope = { isOver: false };
  const end = (value: unknown, isError: boolean): Ending => {
    scope.isOver = true;
    return { value, isError };
  };
  try {
    const value = running.run(scope, body);
    if (!isThenable(value)) return end(value, false);
    return Promise.resolve(value).then(
      (result) => end(result, false),
      (error) => end(error, true),
    );
  } catch (error) {
    return end(error, true);
  }
}

/** One call that has a take. */
interface Invocation {
  url: string;
  call: ToolCall;
  opening: string;
  body(): unknown;
}

async function callAsync({ url, call, opening, body }: Invocation): Promise<unknown> {
  const say = async (message: string) => call.hear(await post({ url, body: message }));
  const result = await say(opening);
  const ending = call.run ? await runBody(body) : call.read(result);
  if (typeof ending === 'string') return say(ending);
  if (call.run) await say(call.closing(ending));
  return settle(ending);
}

/** For a function that is not `async`. Only running it, or its recording, tells whether it gives a promise. */
function callBlocking({ url, call, opening, body }: Invocation, realm: Realm): unknown {
  const say = (message: string) => call.hear(postBlocking({ url, body: message }));
  const result = say(opening);
  const ending = call.run ? runBody(body) : call.read(result);
  if (typeof ending === 'string') return say(ending);
  const isPromise = 'then' in ending || ending.isPromise;
  const close = (each: Ending): unknown => {
    if (call.run) say(call.closing({ ...each, isPromise }));
    return settle(each);
  };
  return isPromise ? realm.Promise.resolve(ending).then(close) : close(ending as Ending);
}

function checkUsage(name: unknown, fn: unknown, options: ToolOptions): void {
  const refuse = (message: string): never => {
    throw new RepriseError('bad_usage', message);
  };
  if (typeof name !== 'string' || !name || typeof fn !== 'function')
    refuse("tool takes a name and a function, as in tool('find_order', findOrder).");
  if (types.isGeneratorFunction(fn)) refuse(`The tool ${name} is a generator. Wrap a function that gives one result.`);
  const unknown = Object.keys(options).find((key) => !OPTIONS.includes(key));
  if (unknown) refuse(`tool has no option "${unknown}". It has ${OPTIONS.join(', ')}.`);
  const isListOf = (list: unknown, type: string): boolean =>
    list === undefined || (Array.isArray(list) && list.every((item) => typeof item === type));
  if (!isListOf(options.context, 'number')) refuse('The option context lists positions of arguments, as in [1].');
  if (!isListOf(options.types, 'function')) refuse('The option types lists classes, as in [NotFoundError].');
}

/** `realm` has the globals of the code that calls the tool, from which replayed values are made. */
export function recordedTool<Fn extends ToolFunction>(
  name: string,
  fn: Fn,
  options: ToolOptions = {},
  findTake: TakeFinder,
  realm: Realm,
): Fn {
  checkUsage(name, fn, options);
  const values = new Values(realm, options.types ?? []);
  const isAsync = types.isAsyncFunction(fn);
  function apply(self: unknown, args: unknown[]): unknown {
    const body = (): unknown => Reflect.apply(fn, self, args);
    const take = running.getStore()?.isOver === false ? undefined : findTake();
    if (!take) return body();
    const call = new ToolCall(name, values);
    const opening = call.opening(ownArguments(args, options.context), options.readOnly);
    const invocation = { url: take + ENDPOINT, call, opening, body };
    return isAsync ? callAsync(invocation) : callBlocking(invocation, realm);
  }
  function plain(this: unknown, ...args: unknown[]): unknown {
    return apply(this, args);
  }
  async function promising(this: unknown, ...args: unknown[]): Promise<unknown> {
    return apply(this, args);
  }
  const signature = { name: { value: fn.name }, length: { value: fn.length } };
  return Object.assign(Object.defineProperties(isAsync ? promising : plain, signature), fn);
}
