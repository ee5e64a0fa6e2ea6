// This file alone runs in Jest's sandbox. The rest is loaded outside it, where no module is mocked, no timer is fake,
// and `process.env` is the one that subprocesses inherit.
import { runInThisContext } from 'node:vm';
import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import type { ClientOptions, Reprise, TestOptions } from './fixture.js';
import type { RepriseMatchers } from './matchers.js';

export type { Reprise, TestOptions };

// For the `expect` of @jest/globals, and the global one of @types/jest.
declare module 'expect' {
  interface Matchers<R> extends RepriseMatchers<R> {}
}
declare global {
  namespace jest {
    interface Matchers<R> extends RepriseMatchers<R> {}
  }
}

const outer: NodeJS.Process = runInThisContext('process');
const load = outer.getBuiltinModule('node:module').createRequire(__filename);
const { JestFile, matchers } = load('./jest-file.cjs') as typeof import('./jest-file.js');

expect.extend(matchers);

const file = new JestFile(globalThis, () => expect.getState());
beforeAll(() => file.prepare());
afterEach(file.afterEach, file.closingMs);
afterAll(() => file.closeEnded(), file.closingMs);

/**
 * Gives the running test its take, which is closed when the test ends. Call it in the test or in `beforeEach`. A second
 * call gives the same one.
 *
 * @example
 * test('applies a coupon', async () => {
 *   const reprise = await useReprise();
 *   const openai = new OpenAI();
 * });
 */
export const useReprise = (
  // With no default, `beforeEach(useReprise)` would take this for `done`.
  options: TestOptions | undefined = undefined,
): Promise<Reprise> => file.use(options);

/** Options for a client that is made once, outside any test. Each request goes to the take of the running test. */
export const followTest = (route: string): ClientOptions => file.fixtures.followTest(route);
