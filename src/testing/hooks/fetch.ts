// SDKs capture `fetch` when they are constructed, so this hooks the layer below it: undici's dispatchers.
import { subscribe } from 'node:diagnostics_channel';
import { runInThisContext } from 'node:vm';
import type { Dispatcher } from 'undici';
import { lazy } from '../../core/lazy.js';
import { type Redirect, targetOf } from './redirect.js';

/** What undici publishes of a request. */
interface UndiciRequest extends Pick<Dispatcher.DispatchOptions, 'origin' | 'path' | 'method' | 'body' | 'upgrade'> {
  headers: string[];
  aborted: boolean;
}

/** Every copy of undici finds the global dispatcher under these. */
const GLOBAL_KEYS = [1, 2].map((version) => Symbol.for(`undici.globalDispatcher.${version}`));
/** A runner may give its tests a `globalThis` of their own, but their `fetch` belongs to this one. */
const realGlobal: typeof globalThis = runInThisContext('globalThis');

const undici = lazy<typeof import('undici')>('undici');
let direct: Dispatcher | undefined;

/** For requests whose own dispatcher is bound to a host, or goes through a company's proxy. */
function directAgent(): Dispatcher {
  direct ??= new (undici().Agent)({ headersTimeout: 0, bodyTimeout: 0 });
  return direct;
}

function hookDispatcher(dispatcher: Dispatcher, redirect: Redirect): void {
  const dispatch = dispatcher.dispatch.bind(dispatcher);
  // A plain agent can reach the proxy itself, which spares the test the loading of a second undici.
  const isPlain = dispatcher.constructor.name === 'Agent';
  dispatcher.dispatch = (options, handler) => {
    const target = options.origin && redirect(targetOf(String(options.origin), options.path));
    if (!target) return dispatch(options, handler);
    const redirected = { ...options, ...target };
    return isPlain ? dispatch(redirected, handler) : directAgent().dispatch(redirected, handler);
  };
}

/**
 * A client's own dispatcher cannot be patched, but it publishes each request on a diagnostics channel. Marking that
 * request as aborted stops it from being written, though the dispatcher still connects. A copy then goes to the proxy,
 * with the same handler.
 */
function takeOver(request: UndiciRequest, redirect: Redirect): void {
  const { origin, path, method, headers, body, upgrade } = request;
  const target = method !== 'CONNECT' && origin && redirect(targetOf(String(origin), path));
  if (!target) return;
  const key = Object.getOwnPropertySymbols(request).find(({ description }) => description === 'handler') as symbol;
  request.aborted = true;
  directAgent().dispatch({ ...target, method, headers, body, upgrade }, Reflect.get(request, key));
}

/** Returns a function that hooks the global dispatcher again, should an application have replaced it. */
export function hookFetch(redirect: Redirect): () => void {
  const hooked = new WeakSet<Dispatcher>();
  subscribe('undici:request:create', (message) => takeOver((message as { request: UndiciRequest }).request, redirect));
  return () => {
    // Node makes its dispatcher when one of fetch's classes is first used.
    void realGlobal.Response;
    for (const dispatcher of GLOBAL_KEYS.flatMap((key): Dispatcher => Reflect.get(realGlobal, key) ?? [])) {
      // A test's own mock answers first.
      if (hooked.has(dispatcher) || 'isMockActive' in dispatcher) continue;
      hooked.add(dispatcher);
      hookDispatcher(dispatcher, redirect);
    }
  };
}
