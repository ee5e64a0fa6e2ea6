/**
 * node:test has no shuffle on Node 20 and 22, and takes `--test-concurrency` from its command line only. So the runner is
 * started again with that flag, and its test files get a `node:test` that declares each group's tests in another order.
 */
export const NODE_TEST_PROBE = `
const Module = require('node:module');
const { round } = JSON.parse(process.env.REPRISE_PROBE);

exports.restart = () => {
  const isFlag = (word = '') => word.startsWith('--test-concurrency');
  const flags = process.execArgv.filter((word, at, all) => !isFlag(word) && all[at - 1] !== '--test-concurrency');
  const words = [...flags, '--test-concurrency=1', ...process.argv.slice(1)];
  const env = { ...process.env, REPRISE_PROBE_RUNNER: 'next' };
  process.exit(require('node:child_process').spawnSync(process.execPath, words, { env, stdio: 'inherit' }).status ?? 1);
};

function arrange(real) {
  const groups = new (require('node:async_hooks').AsyncLocalStorage)();
  let [top, seed] = [undefined, round];
  const random = () => (seed = (seed * 48271) % 2147483647);
  const release = (group) => {
    const queue = group.queue.map((declare, at) => ({ declare, rank: round === 1 ? -at : random() }));
    group.queue = undefined;
    groups.run(group, () => queue.sort((a, b) => a.rank - b.rank).forEach(({ declare }) => declare()));
  };
  const grouping = (body) =>
    function (...given) {
      const group = { queue: [] };
      const result = groups.run(group, () => body.apply(this, given));
      return result?.then ? result.then(() => release(group)) : release(group);
    };
  const wrap = (declare, isGroup) => (...given) => {
    const words = given.map((word) => {
      if (typeof word === 'function') return isGroup && round ? grouping(word) : word;
      return word?.concurrency ? { ...word, concurrency: 1 } : word;
    });
    if (round && !groups.getStore() && !top?.queue) setImmediate(release, (top = { queue: [] }));
    const { queue } = groups.getStore() ?? top ?? {};
    if (!queue) return declare(...words);
    // A group's body may await what it declares, and its tests start only once it has ended.
    if (queue !== top?.queue) return Promise.resolve(void queue.push(() => declare(...words)));
    return new Promise((resolve) => queue.push(() => resolve(declare(...words))));
  };
  const withVariants = (declare, isGroup) => {
    const variants = ['skip', 'todo', 'only'].map((name) => [name, wrap(declare[name], isGroup)]);
    return Object.assign(wrap(declare, isGroup), Object.fromEntries(variants));
  };
  const [test, describe] = [withVariants(real.test, false), withVariants(real.describe, true)];
  Object.assign(test, { test, it: test, describe, suite: describe });
  return Object.setPrototypeOf(test, real);
}

exports.install = () => {
  const load = Module._load;
  Module._load = function (name) {
    if (name !== 'node:test') return load.apply(this, arguments);
    return (exports.arranged ??= arrange(load.apply(this, arguments)));
  };
  const dataUrl = (source) => 'data:text/javascript,' + encodeURIComponent(source);
  globalThis[Symbol.for('reprise.node-test')] = () => require('node:test');
  const standIn = dataUrl(
    "export * from 'node:test'; const all = globalThis[Symbol.for('reprise.node-test')]();" +
      'export default all; export const { test, it, describe, suite } = all;',
  );
  const hook = 'export const resolve = (name, context, next) => name === "node:test" && context.parentURL !== url';
  Module.register(dataUrl('const url = ' + JSON.stringify(standIn) + ';' + hook + ' ? { url, shortCircuit: true } : next(name, context);'));
};
`;
