import { after, beforeEach, type SuiteContext, type TestContext } from 'node:test';
import { fileURLToPath } from 'node:url';
import { messageOf, RepriseError } from '../core/error.js';
import type { TestResult } from './client.js';
import { Fixtures, type Reprise, type TestOptions } from './fixture.js';
import { wrapTests } from './node-test-scopes.js';
import { roleOf } from './node-test-setup.js';
import { router } from './router.js';
import { TestAttempt } from './test-attempt.js';
import { uniqueTitles } from './test-names.js';

export type { Reprise, TestOptions };

/** Node 20 has `passed`, which its types lack, and no `filePath`. */
type Context = TestContext & { passed?: boolean; filePath?: string };

const fixtures = new Fixtures(process.env.NODE_TEST_CONTEXT ? process.ppid : process.pid);
const titlesByFile = new Map<string, ReturnType<typeof uniqueTitles>>();
const attempts = new WeakMap<object, TestAttempt>();
/** The tests that have a take now. */
const running = new Set<Context>();

/** `passed` is true also for a test that skipped itself, and for one whose subtests failed or were left out. */
function watchResult(t: Context): () => TestResult {
  const contexts = new Set<Context>();
  let [isSkipped, declared] = [false, 1];
  const watch = (context: Context): void => {
    if (contexts.has(context)) return;
    contexts.add(context);
    const spy = (method: 'skip' | 'todo' | 'test', note: () => unknown): void => {
      const original = context[method];
      Reflect.set(context, method, (...args: unknown[]) => {
        note();
        return Reflect.apply(original, context, args);
      });
    };
    for (const method of ['skip', 'todo'] as const) spy(method, () => (isSkipped = true));
    spy('test', () => declared++);
  };
  watch(t);
  t.beforeEach((subtest) => watch(subtest as Context));
  return () => {
    if ([...contexts].some(({ passed }) => !passed)) return 'failed';
    return isSkipped || declared > contexts.size ? 'skipped' : 'passed';
  };
}

/** False for a suite's context, and for the root's, which a file's own hooks get and whose `fullName` throws. */
const isTest = (t: Context): boolean => t.name !== '<root>' && typeof t.after === 'function';

/** The innermost test with a take that `t` is a subtest of. */
function enclosing(t: Context): TestAttempt | undefined {
  if (!isTest(t)) return undefined;
  const parent = [...running].findLast((each) => t.fullName?.startsWith(`${each.fullName} > `));
  return parent && attempts.get(parent);
}

function begin(t: Context): TestAttempt {
  const file = t.filePath ?? (process.argv[1] as string);
  const unique = titlesByFile.get(file) ?? uniqueTitles();
  titlesByFile.set(file, unique);
  const titles = unique(t.fullName.split(' > '));
  const attempt = new TestAttempt(fixtures, file, {}, () => titles, enclosing(t));
  const resultOf = watchResult(t);
  attempts.set(t, attempt);
  running.add(t);
  // A hook that is added by a hook runs after the test's own.
  t.after(() =>
    t.after(async () => {
      running.delete(t);
      const error = await attempt.finish(resultOf());
      if (!error) return;
      // Only a test's first error is shown.
      if (t.passed) throw error;
      t.diagnostic(error.message);
    }),
  );
  // Once a hook has thrown, the later ones do not run.
  t.signal.addEventListener('abort', () => void (running.delete(t) && attempt.finish('failed').catch(() => {})));
  return attempt;
}

const endFile = (): Promise<void> =>
  fixtures.endFile().catch((error) => {
    process.stderr.write(`${messageOf(error)}\n`);
    process.exitCode = 1;
  });

const role = roleOf(fileURLToPath(import.meta.url));
let begun: Promise<void> | undefined;
const beginFile = (isUrgent: boolean): Promise<void> | undefined => {
  if (role === 'set-up') begun ??= fixtures.beginFile(isUrgent);
  return begun;
};

wrapTests((t, body, isHook) => {
  // A `before` hook runs as soon as it is declared, and waits for no other.
  if (isHook && !isTest(t as Context)) beginFile(true)?.catch(() => {});
  return router.within(() => (attempts.get(t) ?? enclosing(t as Context))?.callerOf(), body);
});
if (role === 'set-up') {
  fixtures.coverOutsideCalls();
  beforeEach(async (t) => {
    await beginFile(false);
    if (!enclosing(t as Context)) await begin(t as Context).provide();
  });
}
if (role !== 'no tests') {
  // Both are needed: --test-force-exit skips `beforeExit`, and a test that is declared late runs after the hook.
  after((t) => (t as Context).after(endFile));
  process.once('beforeExit', endFile);
}

/**
 * Gives the test its take, which is closed when the test ends. A second call gives the same one.
 *
 * @example
 * test('applies a coupon', async (t) => {
 *   const reprise = await useReprise(t);
 *   assert.match(await agent.run('Apply coupon SAVE10'), /10%/);
 * });
 */
export async function useReprise(
  context: TestContext | SuiteContext,
  // With no default, `beforeEach(useReprise)` would take this for `done`.
  options: TestOptions | undefined = undefined,
): Promise<Reprise> {
  // Node's types say that `beforeEach` may get a suite's context. It always gets a test's.
  const t = context as TestContext;
  if (typeof t?.after !== 'function')
    throw new RepriseError('bad_usage', "useReprise needs the test's context, as in test('…', (t) => useReprise(t)).");
  return (attempts.get(t) ?? begin(t)).ask(options);
}

export const { followTest } = fixtures;
