// node:test has no shuffle on Node 20 and 22, and takes `--test-concurrency` from its command line only. So the runner
// is started again with that flag, and its test files get a `node:test` that reorders each group's tests.
const { AsyncLocalStorage } = require('node:async_hooks');
const { spawnSync } = require('node:child_process');
const Module = require('node:module');
const { pathToFileURL } = require('node:url');

/** @type {{ round: number }} */
const { round } = JSON.parse(process.env.REPRISE_PROBE || '{}');

/** @typedef {{ queue?: (() => unknown)[] }} Group The pending declarations of a `describe` or a file. */

exports.restart = () => {
  const flags = process.execArgv.filter(
    (word, index, all) => !word.startsWith('--test-concurrency') && all[index - 1] !== '--test-concurrency',
  );
  const words = [...flags, '--test-concurrency=1', ...process.argv.slice(1)];
  const env = { ...process.env, REPRISE_PROBE_RUNNER: 'next' };
  process.exit(spawnSync(process.execPath, words, { env, stdio: 'inherit' }).status ?? 1);
};

/** @type {AsyncLocalStorage<Group>} */
const groups = new AsyncLocalStorage();
/** @type {Group | undefined} */
let topLevel;
let seed = round;

function random() {
  seed = (seed * 48271) % 2147483647;
  return seed;
}

/**
 * Runs a group's queued declarations: in reverse in the first round, and shuffled in later ones.
 * @param {Group} group
 */
function release(group) {
  const ranked = (group.queue ?? []).map((declare, index) => ({ declare, rank: round === 1 ? -index : random() }));
  group.queue = undefined;
  groups.run(group, () => {
    for (const { declare } of ranked.sort((a, b) => a.rank - b.rank)) declare();
  });
}

/**
 * Wraps the body of a `describe`, so that what it declares is queued until it ends.
 * @param {Function} body
 */
function queueing(body) {
  /**
   * @this {unknown}
   * @param {unknown[]} given
   */
  return function (...given) {
    const group = { queue: [] };
    const result = groups.run(group, () => body.apply(this, given));
    return result?.then ? result.then(() => release(group)) : release(group);
  };
}

/**
 * @param {Function} declare The real `test` or `describe`, or a variant such as `test.skip`.
 * @param {boolean} isGroup
 * @returns {(...given: unknown[]) => unknown}
 */
function deferred(declare, isGroup) {
  return (...given) => {
    const args = given.map((arg) => {
      if (typeof arg === 'function') return isGroup && round ? queueing(arg) : arg;
      return Object(arg).concurrency ? { ...Object(arg), concurrency: 1 } : arg;
    });
    if (round && !groups.getStore() && !topLevel?.queue) {
      topLevel = { queue: [] };
      setImmediate(release, topLevel);
    }
    const queue = (groups.getStore() ?? topLevel)?.queue;
    if (!queue) return declare(...args);
    if (queue === topLevel?.queue) return new Promise((resolve) => queue.push(() => resolve(declare(...args))));
    // A group's body may await what it declares, and its tests start only once it has ended.
    queue.push(() => declare(...args));
    return Promise.resolve();
  };
}

/**
 * @param {Function & Record<'skip' | 'todo' | 'only', Function>} declare
 * @param {boolean} isGroup
 */
const withVariants = (declare, isGroup) =>
  Object.assign(deferred(declare, isGroup), {
    skip: deferred(declare.skip, isGroup),
    todo: deferred(declare.todo, isGroup),
    only: deferred(declare.only, isGroup),
  });

/** @param {typeof import('node:test')} real */
function reordering(real) {
  const [test, describe] = [withVariants(real.test, false), withVariants(real.describe, true)];
  Object.assign(test, { test, it: test, describe, suite: describe });
  return Object.setPrototypeOf(test, real);
}

exports.install = () => {
  const load = Reflect.get(Module, '_load');
  /** @type {unknown} */
  let replacement;
  Object.assign(Module, {
    /** @param {unknown[]} given */
    _load(...given) {
      if (given[0] !== 'node:test') return load.apply(this, given);
      replacement ??= reordering(load.apply(this, given));
      return replacement;
    },
  });
  Module.register('./node-test-hooks.mjs', pathToFileURL(__filename));
};
