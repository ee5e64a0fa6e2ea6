import { MANY_PASSES, ONE_PASS, type RepeatPolicy } from '../take/repeats.js';

/** What follows from how long a proxy lives. */
export interface Lifetime {
  /** For the takes that a URL implies. */
  repeats: RepeatPolicy;
  /** True if replicas with the same store continue each other's takes. */
  sharesTakes: boolean;
  /** True if the clients get their variables from the proxy, so that it may read `OPENAI_BASE_URL` and set a CA. */
  setsUpClients: boolean;
  /** True if start-up time matters more than peak speed. */
  isShort: boolean;
}

/** Ends with one command or one test run. */
export const ONE_RUN: Lifetime = { repeats: ONE_PASS, sharesTakes: false, setsUpClients: true, isShort: true };

/** `reprise serve`: clients come and go, and nothing says when a test ends. */
export const UNTIL_STOPPED: Lifetime = {
  repeats: MANY_PASSES,
  sharesTakes: true,
  setsUpClients: false,
  isShort: false,
};
