import { inspect, types } from 'node:util';
import { isObject, tryParse } from '../core/json.js';
import { clip, printable } from '../core/text.js';
import type { Trajectory } from '../trajectory/trajectory.js';

/** What a check found. `found` describes the trajectory, and so serves a negated check too. */
export interface Checked {
  pass: boolean;
  /** Completes "Expected …" and, with `not` in place of `{not}`, its opposite. */
  claim: string;
  found: string;
}

export const expectationText = ({ claim, found }: Checked, isNegated: boolean): string =>
  printable(`Expected ${claim.replace('{not}', isNegated ? 'not ' : '')}.\n${found}`);

export const show = (value: unknown): string =>
  clip(inspect(value, { depth: 6, breakLength: Number.POSITIVE_INFINITY, compact: true }), 300);

const MOST_LISTED = 30;

/** Formats only the items that are shown, because passing checks build their message too. */
export function listed<T>(heading: string, items: T[], lineOf: (item: T, index: number) => string = String): string {
  const more = items.length > MOST_LISTED ? [`… and ${items.length - MOST_LISTED} more`] : [];
  return [heading, ...items.slice(0, MOST_LISTED).map(lineOf), ...more].join('\n  ');
}

/** A check that cannot be made throws, so that `.not` does not turn it into a pass. */
export function misuse(message: string): never {
  throw new TypeError(printable(message));
}

function mistakeOf(value: unknown): string {
  const { then, trajectory } = Object(value);
  if (typeof then === 'function') return 'a promise';
  return typeof trajectory === 'function' ? 'the fixture or take itself' : show(value);
}

function refuseUnread(unread: string[]): never {
  const heading = "Reprise cannot read these requests, which may be a model's, so a check could pass wrongly:";
  return misuse(
    `${listed(heading, unread)}\nIf no model is behind a route, say so: trajectory({ ignore: ['ROUTE'] }).`,
  );
}

/**
 * If some requests could not be read, makes the incomplete fields throw, for a test that reads them without a matcher.
 */
export function guarded(trajectory: Trajectory): Trajectory {
  const { unread } = trajectory;
  for (const field of unread?.length ? ['calls', 'handoffs', 'answer', 'tokens', 'snapshot'] : [])
    Object.defineProperty(trajectory, field, { enumerable: false, get: () => refuseUnread(unread) });
  return trajectory;
}

export function asTrajectory(value: unknown): Trajectory {
  const given = Object(value);
  if (given.unread?.length) refuseUnread(given.unread);
  if (Array.isArray(given.turns) && Array.isArray(given.calls)) return given;
  return misuse(`Expected a trajectory, but got ${mistakeOf(value)}. Pass \`await reprise.trajectory()\`.`);
}

/** A misspelt option would otherwise check nothing. */
export function checkKeys(options: unknown, known: string[]): void {
  if (!isObject(options)) misuse(`Expected options (${known.join(', ')}), but got ${show(options)}.`);
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown !== undefined) misuse(`There is no option "${unknown}". The options are ${known.join(', ')}.`);
}

export function checkAmount(name: string, value: unknown): void {
  if (typeof value !== 'number' || !(value >= 0)) misuse(`${name} must be a number from 0 up, not ${show(value)}.`);
}

/** Objects may have more keys than expected. A pattern, a function or a runner's `expect.any()` may stand anywhere. */
export function fits(actual: unknown, expected: unknown): boolean {
  if (types.isRegExp(expected)) return typeof actual === 'string' && actual.search(expected) >= 0;
  if (typeof Object(expected).asymmetricMatch === 'function') return Object(expected).asymmetricMatch(actual);
  if (typeof expected === 'function') {
    const verdict = expected(actual);
    return types.isPromise(verdict) ? misuse('A function that tests a value cannot be async.') : !!verdict;
  }
  if (types.isDate(expected)) return typeof actual === 'string' && Date.parse(actual) === expected.getTime();
  if (Array.isArray(expected))
    return Array.isArray(actual) && actual.length === expected.length && expected.every((e, i) => fits(actual[i], e));
  if (!isObject(expected)) return actual === expected;
  if (Symbol.iterator in expected) misuse(`${show(expected)} cannot be compared with JSON.`);
  return isObject(actual) && Object.entries(expected).every(([key, value]) => fits(actual[key], value));
}

/** A tool's result is text that often holds JSON. A string need only be part of it. */
export function fitsText(text: string, expected: unknown): boolean {
  if (typeof expected === 'string') return text.includes(expected);
  if (typeof expected === 'function') return fits(text, expected);
  const parsed = tryParse(text);
  return fits(text, expected) || (parsed !== undefined && fits(parsed, expected));
}
