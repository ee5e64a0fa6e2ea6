// `reprise run` preloads this into each Node process. Its twin in Python is hooks/enclosing_run.py.
import { isOwnCall } from '../../core/own-calls.js';
import type { CaptureSettings } from '../../server/capture.js';
import { NO_TAKE } from '../../server/capture-path.js';
import { authorityOf, endpointOf } from '../../upstream/endpoint.js';
import { installHooks } from './install.js';
import { captured, matches, type Redirect } from './redirect.js';

const KEY_CONFLICT = /`apiKey` and `\w+` (?:options|arguments) are mutually exclusive/;

/** `base` is the REPRISE_URL that the process began with. In a test's subprocess it names that test's take. */
function redirectToRun(capture: CaptureSettings, base: string): Redirect {
  const proxy = new URL(capture.url);
  const take = (base.startsWith(`${proxy.origin}/`) && /\/t\/(\w+)\/?$/.exec(base)?.[1]) || NO_TAKE;
  return ({ origin, path }) => {
    if (isOwnCall() || !URL.canParse(origin)) return undefined;
    const url = new URL(origin);
    // OpenAI's Realtime client turns any base URL into wss:.
    if (url.host === proxy.host) return url.protocol === 'https:' ? { origin: proxy.origin, path } : undefined;
    const whole = authorityOf(endpointOf(url)) + path;
    const isOurs = matches(capture.pattern, whole) || matches(capture.traces, whole);
    return isOurs ? captured(capture, take, url, path) : undefined;
  };
}

/** Hooking the dispatcher loads Node's undici, which a process that never fetches is spared. */
function hookOnFetch(hookGlobalDispatcher: () => void): void {
  const original = globalThis.fetch;
  if (!original) return;
  globalThis.fetch = function fetch(input, init = undefined) {
    hookGlobalDispatcher();
    return original(input, init);
  };
}

function explainKeyConflict(error: unknown): void {
  if (!KEY_CONFLICT.test(String((error as Error | undefined)?.message))) return;
  process.stderr.write(
    "reprise: That apiKey may be Reprise's dummy. To set none, add --keyless ROUTE, as in --keyless openai.\n",
  );
}

const { REPRISE_CAPTURE, REPRISE_URL = '' } = process.env;
// The command may start an older Node than Reprise's own.
if (REPRISE_CAPTURE && typeof URL.canParse === 'function') {
  hookOnFetch(installHooks('run', redirectToRun(JSON.parse(REPRISE_CAPTURE), REPRISE_URL)));
  process.on('uncaughtExceptionMonitor', explainKeyConflict);
}
