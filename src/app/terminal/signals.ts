/** Calls `stop` for each signal that asks this process to end, which then no longer ends it. */
export function onStopSignal(stop: () => void): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stop());
}
