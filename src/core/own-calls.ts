// A command under `reprise run` may start a proxy of its own, whose live calls the run's hook must leave alone.
import { processWide } from './process-wide.js';

const state = processWide('own-calls', () => ({ depth: 0 }));

/** `send` must hand its request to the HTTP library before it returns. */
export function asOwnCall<T>(send: () => T): T {
  state.depth++;
  try {
    return send();
  } finally {
    state.depth--;
  }
}

export const isOwnCall = (): boolean => state.depth > 0;
