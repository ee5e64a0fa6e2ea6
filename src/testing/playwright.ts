import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { TestInfo } from '@playwright/test';
import type { TestResult } from './client.js';
import { Fixtures, type Reprise, type TestOptions } from './fixture.js';
import { matchers } from './matchers.js';
import { TAKE_HEADER } from './take-header.js';
import { TestAttempt } from './test-attempt.js';

export type { Reprise, TestOptions };

export interface RepriseFixtures {
  reprise: Reprise;
  /** Options for the tests that `test.use` sets it for. */
  repriseOptions: TestOptions;
}

// Playwright refuses a second copy of itself, which a linked checkout would load. So this is the running one.
const requireAsRunner = createRequire(realpathSync(process.argv[1] as string));
const playwright: typeof import('@playwright/test') = requireAsRunner('playwright/test');

const fixtures = new Fixtures(process.ppid);
/** No request has this URL. */
const NO_REQUEST = 'http://reprise.invalid/';

/**
 * Each project gets its own cassettes. `titlePath` begins with the file's name. Playwright refuses duplicate titles
 * itself.
 */
const titlesOf = ({ project, titlePath }: TestInfo): string[] => [
  ...(project.name ? [project.name] : []),
  ...titlePath.slice(1),
];

function resultOf({ status, expectedStatus }: TestInfo): TestResult {
  if (status === 'skipped') return 'skipped';
  return status === 'passed' && expectedStatus === 'passed' ? 'passed' : 'failed';
}

/**
 * Playwright's `test`. Each test has a cassette, and a header on its requests sends a server's model calls there.
 *
 * @example
 * test('applies a coupon', async ({ page, reprise }) => {
 *   await page.goto('/');
 * });
 */
export const test = playwright.test.extend<RepriseFixtures, { _repriseWorker: undefined }>({
  repriseOptions: [{}, { option: true }],
  _repriseWorker: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      await use(undefined);
      await fixtures.endFile();
    },
    { scope: 'worker', auto: true, box: true },
  ],
  reprise: [
    async ({ repriseOptions }, use, testInfo) => {
      const attempt = new TestAttempt(fixtures, testInfo.file, { project: testInfo.project.name }, () =>
        titlesOf(testInfo),
      );
      await use(await attempt.provide(repriseOptions));
      const error = await attempt.finish(resultOf(testInfo));
      if (!error) return;
      // A miss is never the failure that test.fail() expects.
      testInfo.expectedStatus = 'passed';
      throw error;
    },
    { auto: true, timeout: fixtures.closingMs },
  ],
  extraHTTPHeaders: async ({ extraHTTPHeaders, reprise }, use) =>
    use({ ...extraHTTPHeaders, [TAKE_HEADER]: reprise.url }),
  context: async ({ context }, use) => {
    // The header makes cross-origin requests need a CORS preflight. Playwright answers those itself if any route is
    // set.
    await context.route(NO_REQUEST, (route) => route.fallback());
    await use(context);
  },
});

export const expect = playwright.expect.extend(matchers);
