import { AsyncLocalStorage } from 'node:async_hooks';
import { DUMMY_BASE_URL } from '../app/config/dummy-variables.js';
import { RepriseError } from '../core/error.js';
import type { CaptureSettings } from '../server/capture.js';
import { AMBIGUOUS, CAPTURE_PATH, NO_TAKE } from '../server/capture-path.js';
import { authorityOf, endpointOf } from '../upstream/endpoint.js';
import { installHooks } from './hooks/install.js';
import { captured, matches, type RequestTarget, targetAt } from './hooks/redirect.js';
import { shareTakeFinder } from './tools/current-take.js';

/** A take that requests can be sent to. */
export interface TakeAddress {
  id: string;
  url: string;
  capture: CaptureSettings;
}

/** A test that has a take, or is waiting for it. */
export class TestCaller {
  take?: TakeAddress;
  /** True if a request was refused because it could have been this test's or another's. */
  hasAmbiguousCall = false;
  /** True once its test has failed. After a timeout, the test's agent may still be sending requests. */
  hasFailed = false;
  /** The `HOST:PORT` of its requests that were left alone. */
  readonly otherHosts = new Set<string>();

  /** `parent` is the test that it is a subtest of. */
  constructor(readonly parent?: TestCaller) {}
}

/** The code that runs on behalf of one test, or of one request to a web server. */
interface CallerScope {
  /** Undefined if it has no take. */
  callerOf(): TestCaller | undefined;
  isOver: boolean;
}

/** Where requests go that belong to no test. */
export interface OutsideTests {
  /** Blocks until the take is open. */
  open(): TestCaller;
}

const MOST_OTHER_HOSTS = 100;
/** Below a proxy's own URL, these name a take or a cassette, or are not proxied. */
const NOT_A_ROUTE = /^\/(?:[ct]\/|[_.]|(?:livez|readyz|metrics)(?:[/?]|$)|$)/;

/** Decides to whose take each request of this process goes. The proxy does the rest. */
class Router {
  /** Present if Reprise is a set-up file, so that calls outside any test go through it too. */
  outside?: OutsideTests;
  readonly #running = new Set<TestCaller>();
  readonly #scopes = new AsyncLocalStorage<CallerScope | undefined>();
  /** Base URLs that a client may have read at some time, each with the test that it was for. */
  readonly #bases = new Map<string, TestCaller | undefined>([[DUMMY_BASE_URL, undefined]]);
  #latest?: CaptureSettings;
  #hookGlobalDispatcher?: () => void;

  /** The running tests, without those that only wait for a subtest. */
  get running(): TestCaller[] {
    const parents = new Set([...this.#running].map(({ parent }) => parent));
    return [...this.#running].filter((caller) => !parents.has(caller));
  }

  hook(): void {
    if (!this.#hookGlobalDispatcher) {
      shareTakeFinder(() => this.#takeUrl());
      this.#hookGlobalDispatcher = installHooks('tests', this.redirect);
    }
    this.#hookGlobalDispatcher();
  }

  /**
   * Called before the take is open, so that a test's requests never go to another test that started at the same time.
   */
  add(caller: TestCaller): void {
    this.hook();
    this.#running.add(caller);
  }

  remove(caller: TestCaller): void {
    this.#running.delete(caller);
  }

  /** From now on, a client that has this base URL follows the running test. */
  noteBase(url: string, caller?: TestCaller): void {
    this.#bases.set(url, caller);
  }

  noteTake({ url, capture }: TakeAddress, caller?: TestCaller): void {
    this.noteBase(url, caller);
    this.#latest = capture;
  }

  /** Runs a test or one of its hooks. Work that outlives it, such as a server, then belongs to no test. */
  within<T>(callerOf: CallerScope['callerOf'], body: () => T): T {
    const scope = { callerOf, isOver: false };
    const end = (): void => {
      scope.isOver = true;
    };
    let result: T | undefined;
    try {
      result = this.#scopes.run(scope, body);
      return result;
    } finally {
      if (isPromise(result)) result.then(end, end);
      else end();
    }
  }

  /** As `within`, for the rest of the calling function, where the runner offers nothing to wrap. */
  enter(callerOf: CallerScope['callerOf']): void {
    this.#scopes.enterWith({ callerOf, isOver: true });
  }

  /** Runs a web server's handler for a request that names its take, or else for one that belongs to no test. */
  serve<T>(caller: TestCaller | undefined, body: () => T): T {
    return this.#scopes.run(caller && { callerOf: () => caller, isOver: false }, body);
  }

  readonly redirect = (target: RequestTarget): RequestTarget | undefined => {
    const { path } = target;
    if (path.startsWith(CAPTURE_PATH) || path.startsWith('/_reprise/') || !URL.canParse(target.origin))
      return undefined;
    const url = new URL(target.origin);
    const base = this.#baseOf(url.origin, path);
    const callers = this.#callers(this.#bases.get(base ?? ''));
    if (base === undefined) return this.#toHost(url, path, callers);
    const { take } = this.#only(callers) ?? {};
    if (!take) {
      // While several tests run, the base URLs in process.env lead to a take that refuses everything.
      if (callers.length && this.#latest) return this.#refuse(url, path, callers, this.#latest);
      return undefined;
    }
    return take.url === base ? undefined : targetAt(take.url + (url.origin + path).slice(base.length));
  };

  /** The take of whoever is calling a recorded tool. */
  #takeUrl(): string | undefined {
    const callers = this.#callers();
    const { take } = this.#only(callers) ?? {};
    if (take || !callers.length) return take?.url;
    for (const caller of callers) caller.hasAmbiguousCall = true;
    throw new RepriseError('bad_usage', 'This call of a recorded tool belongs to no one test. Use reprise.tool().');
  }

  #toHost(url: URL, path: string, callers: TestCaller[]): RequestTarget | undefined {
    const own = callers.length === 1 ? callers[0]?.take : undefined;
    // The first call at import starts the proxy, which knows the hosts.
    const capture = own?.capture ?? this.#latest ?? (this.outside?.open().take as TakeAddress | undefined)?.capture;
    if (!capture) return undefined;
    const authority = authorityOf(endpointOf(url));
    if (matches(capture.traces, authority + path)) return captured(capture, own?.id ?? NO_TAKE, url, path);
    if (!matches(capture.pattern, authority + path)) {
      for (const { otherHosts } of callers) if (otherHosts.size < MOST_OTHER_HOSTS) otherHosts.add(authority);
      return undefined;
    }
    const { take } = this.#only(callers) ?? {};
    if (take) return captured(take.capture, take.id, url, path);
    return callers.length ? this.#refuse(url, path, callers, capture) : undefined;
  }

  #refuse(url: URL, path: string, callers: TestCaller[], capture: CaptureSettings): RequestTarget {
    for (const caller of callers) caller.hasAmbiguousCall = true;
    return captured(capture, AMBIGUOUS, url, path);
  }

  /** The tests that may be making this call. `named` is the one whose base URL it has. */
  #callers(named?: TestCaller): TestCaller[] {
    const scope = this.#scopes.getStore();
    const caller = scope?.callerOf();
    if (caller && (this.#running.has(caller) || caller.hasFailed || !scope?.isOver)) return [caller];
    if (named && this.#running.has(named)) return [named];
    if (scope && !scope.isOver) return [];
    // A call from an ended test's leftover work goes to the running test. With none, its closed take refuses it.
    return this.#running.size || !caller?.take ? this.running : [caller];
  }

  #only(callers: TestCaller[]): TestCaller | undefined {
    if (!callers.length) return this.outside?.open();
    return callers.length === 1 ? callers[0] : undefined;
  }

  #baseOf(origin: string, path: string): string | undefined {
    const scoped = origin + (/^\/[ct]\/[^/]+(?=\/)/.exec(path)?.[0] ?? '');
    return this.#bases.has(scoped) && (scoped !== origin || !NOT_A_ROUTE.test(path)) ? scoped : undefined;
  }
}

/** Jest's sandbox has a `Promise` of its own. */
const isPromise = (value: unknown): value is Promise<unknown> =>
  typeof (value as Promise<unknown>)?.then === 'function';

export const router = new Router();
