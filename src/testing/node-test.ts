import type { SuiteContext, TestContext } from 'node:test';
import { RepriseError } from '../core/error.js';
import type { TestResult } from './client.js';
import { Fixtures, type Reprise, type TestOptions } from './fixture.js';
import { titleKeeper } from './test-names.js';

export type { Reprise, TestOptions };

/** Node 20 has `passed`, which its types lack, and no `filePath`. */
type Context = TestContext & { passed?: boolean; filePath?: string };

const fixtures = new Fixtures(process.env.NODE_TEST_CONTEXT ? process.ppid : process.pid);
const keepers = new Map<string, ReturnType<typeof titleKeeper>>();
const opened = new WeakMap<object, Promise<Reprise>>();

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

async function open(t: Context, options?: TestOptions): Promise<Reprise> {
  const file = t.filePath ?? (process.argv[1] as string);
  const keep = keepers.get(file) ?? titleKeeper();
  keepers.set(file, keep);
  const resultOf = watchResult(t);
  const opening = fixtures.open(file, keep(t.fullName.split(' > ')), options);
  const finish = async (result?: TestResult) => (await opening.catch(() => undefined))?.finish(result);
  let isClosing = false;
  // A hook that is added by a hook runs after the test's own.
  t.after(() =>
    t.after(async () => {
      isClosing = true;
      const error = await finish(resultOf());
      if (!error) return;
      // Only a test's first error is shown.
      if (t.passed) throw error;
      t.diagnostic(error.message);
    }),
  );
  // Once a hook has thrown, the later ones do not run.
  t.signal.addEventListener('abort', () => void (isClosing || finish('failed').catch(() => {})));
  return (await opening).reprise;
}

/**
 * Gives the test its take, which is closed when the test ends. A second call gives the same one.
 *
 * @example
 * test('applies a coupon', async (t) => {
 *   const reprise = await useReprise(t);
 *   const openai = new OpenAI();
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
  if (!opened.has(t)) opened.set(t, open(t, options));
  else if (options)
    throw new RepriseError('bad_usage', 'This test has its take already. Give options to the first useReprise.');
  return opened.get(t) as Promise<Reprise>;
}

export const { followTest } = fixtures;
