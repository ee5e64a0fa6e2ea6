import type { Log } from '../core/log.js';
import { type LiveLimits, LivePolicy } from '../take/live-policy.js';
import type { Cause } from '../take/tally.js';
import type { Meter } from './meter.js';
import { Outcomes } from './outcomes.js';
import { RequestReader } from './request-reader.js';

export interface TransportSettings extends LiveLimits {
  log?: Log;
  meter: Meter;
  onCause?(cause: Cause): void;
  pace: number;
  saveStatus: readonly number[];
  matchHeaders: readonly string[];
  maxBodyBytes: number;
  maxDepth: number;
}

/** What all three transports use before and after a decision: reading a request, the limits on going live, and counting. */
export class Services {
  readonly reader: RequestReader;
  readonly policy: LivePolicy;
  readonly outcomes: Outcomes;

  constructor(readonly settings: TransportSettings) {
    this.reader = new RequestReader(settings.maxDepth, settings.matchHeaders);
    this.policy = new LivePolicy(settings);
    this.outcomes = new Outcomes(settings.meter, settings.log, settings.onCause);
  }
}
