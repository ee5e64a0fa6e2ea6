/** Calls `stop` on SIGINT, SIGTERM and SIGHUP, which then no longer end the process. */
export function onStopSignal(stop: () => void): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stop());
}
