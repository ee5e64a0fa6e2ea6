const LESS_INLINING = '--max-inlined-bytecode-size-cumulative=200';
const START_MS = 20;

/**
 * A test run is short, and V8's optimiser would spend about as much CPU on the request path as the path itself takes.
 * Less inlining saves a fifth of a first pass, but costs up to a tenth under lasting load, so `serve` goes without.
 */
export function tuneForShortRuns(): void {
  // Node's own modules load slower once a flag has changed, so this waits until the start is over.
  setTimeout(() => process.getBuiltinModule('node:v8').setFlagsFromString(LESS_INLINING), START_MS).unref();
}
