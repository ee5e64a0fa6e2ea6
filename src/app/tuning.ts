const START_MS = 20;

/**
 * A test run is short, and V8's optimiser would spend about as much CPU on the request path as the path itself takes.
 * So it starts later and inlines less. Under lasting load that would cost more than it saves.
 */
const FOR_A_RUN = [
  '--max-inlined-bytecode-size-cumulative=200',
  process.versions.node.startsWith('20.') ? '--interrupt-budget=600000' : '--invocation-count-for-turbofan=15000',
];

/**
 * While recordings are being read, what the request path makes lives long, and V8 learns to put it straight into the old
 * generation. From there, the garbage of each later request keeps that request's text alive until a full collection.
 */
const FOR_LASTING_LOAD = ['--no-allocation-site-pretenuring'];

export function tuneEngine(isEndless: boolean): void {
  const flags = (isEndless ? FOR_LASTING_LOAD : FOR_A_RUN).join(' ');
  // Node's own modules load slower once a flag has changed, so this waits until the start is over.
  setTimeout(() => process.getBuiltinModule('node:v8').setFlagsFromString(flags), START_MS).unref();
}
