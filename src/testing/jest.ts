// This file alone runs in Jest's sandbox. The rest is loaded outside it, where no module is mocked, no timer is fake,
// and `process.env` is the one that subprocesses inherit.
import { runInThisContext } from 'node:vm';
import { afterAll, afterEach, beforeAll, beforeEach, expect } from '@jest/globals';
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

// Jest requires a set-up file itself. A test file is this module's parent, or else imports it in a later tick.
const isSetupFile = !module.parent && /^\s+at jestAdapter /m.test(new Error().stack ?? '');
const file = new JestFile(globalThis, () => expect.getState(), isSetupFile);
const { closingMs } = file.fixtures;
beforeAll(() => file.prepare());
if (isSetupFile) {
  beforeAll(() => file.fixtures.beginFile(), closingMs);
  beforeEach(file.beforeEach, closingMs);
}
afterEach(file.afterEach, closingMs);
afterAll(file.afterAll, closingMs);

/**
 * Gives the running test its take, which is closed when the test ends. Call it in the test or in `beforeEach`. A second
 * call gives the same one.
 *
 * @example
 * test('applies a coupon', async () => {
 *   const reprise = await useReprise();
 *   expect(await agent.run('Apply coupon SAVE10')).toContain('10%');
 * });
 */
export const useReprise = (
  // With no default, `beforeEach(useReprise)` would take this for `done`.
  options: TestOptions | undefined = undefined,
): Promise<Reprise> => file.use(options);

/** Options for a client that is made once, outside any test. Each request goes to the take of the running test. */
export const followTest = (route: string): ClientOptions => file.fixtures.followTest(route);
