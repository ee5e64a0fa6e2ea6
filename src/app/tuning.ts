const START_MS = 20;

/**
 * A test run is short, and V8's optimiser would spend about as much CPU on the request path as the path itself takes.
 * So it starts later and inlines less, which saves an eighth to a quarter of a cold pass. It is not for `serve`.
 */
const FLAGS = [
  '--max-inlined-bytecode-size-cumulative=200',
  process.versions.node.startsWith('20.') ? '--interrupt-budget=600000' : '--invocation-count-for-turbofan=15000',
];

export function tuneForShortRun(): void {
  // Node's own modules load slower once a flag has changed, so this waits until the start is over.
  setTimeout(() => process.getBuiltinModule('node:v8').setFlagsFromString(FLAGS.join(' ')), START_MS).unref();
}
