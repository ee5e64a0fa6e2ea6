import { currentTake } from './tools/current-take.js';
import { recordedTool, type ToolFunction, type ToolOptions } from './tools/recorded-tool.js';

export type { ToolOptions };

/**
 * Wraps a function, so that its result or error is recorded in the running test's cassette, or else in the run's. In
 * replay it does not run. Outside any test or run, it is only called.
 *
 * @example
 * export const findOrder = tool('find_order', async ({ id }) => db.orders.get(id), { readOnly: true });
 */
export const tool = <Fn extends ToolFunction>(name: string, fn: Fn, options?: ToolOptions): Fn =>
  recordedTool(name, fn, options, currentTake, globalThis);
