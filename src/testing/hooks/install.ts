import { processWide } from '../../core/process-wide.js';
import { hookFetch } from './fetch.js';
import { hookHttp } from './http.js';
import { hookHttp2 } from './http2.js';
import type { Redirect } from './redirect.js';

interface Hooks {
  tests?: Redirect;
  run?: Redirect;
  hookGlobalDispatcher?(): void;
}

/** Shared by the fixtures and the preload of `reprise run`, so that a process with both is hooked once. */
const hooks = processWide<Hooks>('hooks', () => ({}));

/** The tests choose first. Returns a function that hooks the global dispatcher of `fetch`, if that is a new one. */
export function installHooks(owner: 'tests' | 'run', chooser: Redirect): () => void {
  hooks[owner] = chooser;
  if (!hooks.hookGlobalDispatcher) {
    const redirect: Redirect = (target) => hooks.tests?.(target) ?? hooks.run?.(target);
    hookHttp(redirect);
    hookHttp2(redirect);
    hooks.hookGlobalDispatcher = hookFetch(redirect);
  }
  return hooks.hookGlobalDispatcher;
}
