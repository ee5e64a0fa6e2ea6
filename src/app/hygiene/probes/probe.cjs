// `reprise check` and `reprise learn` preload this into each Node process of the command. It blocks connections, and
// makes Vitest, Jest and node:test run one test at a time, in the given order or in another.
const { appendFileSync } = require('node:fs');
const { Socket } = require('node:net');

/** @type {{ notes: string, blocked?: string, isSerial?: boolean, round?: number }} */
const { notes, blocked, isSerial, round } = JSON.parse(process.env.REPRISE_PROBE || '{}');

/** @param {string} line */
const note = (line) => appendFileSync(notes, `${line}\n`);

/** @type {Function} */
const connect = Socket.prototype.connect;
/** @param {unknown[]} given */
Socket.prototype.connect = function (...given) {
  const [first, second] = given.flat();
  const { host, port } = typeof first === 'object' ? Object(first) : { port: first, host: second };
  const address = `${((typeof host === 'string' && host) || 'localhost').toLowerCase()}:${port}`;
  if (!blocked || !new RegExp(blocked).test(address)) return connect.apply(this, given);
  note(`blocked ${address}`);
  const error = new Error(`Reprise blocked a call to ${address}, which went around the proxy`);
  Object.assign(this, { connecting: true });
  setImmediate(() => this.destroy(Object.assign(error, { code: 'ECONNREFUSED' })));
  return this;
};

/**
 * @typedef {object} Runner
 * @property {number} firstSeed Reverses any list of up to four tests. A random seed would often change nothing.
 * @property {RegExp} valued The user's options that are dropped, each with its value.
 * @property {RegExp} switches The user's options that are dropped, and have no value.
 * @property {string[]} serial
 * @property {(seed: number) => string[]} shuffled
 */

/** @type {Record<string, Runner>} */
const RUNNERS = {
  vitest: {
    firstSeed: 28,
    valued: /^--(?:max-?concurrency|sequence\.seed)(?==|$)/i,
    switches: /^--(?:(?:no-)?file-?parallelism|(?:no-)?sequence\.shuffle)/i,
    serial: ['--no-file-parallelism', '--maxConcurrency=1'],
    shuffled: (seed) => ['--sequence.shuffle.files', '--sequence.shuffle.tests', `--sequence.seed=${seed}`],
  },
  jest: {
    firstSeed: 134217860,
    valued: /^(?:-w|--max-?workers|--max-?concurrency|--seed)(?==|$)/i,
    switches: /^(?:-i$|-w\d|--run-?in-?band|--randomize)/i,
    serial: ['--runInBand', '--maxConcurrency=1'],
    shuffled: (seed) => [
      '--randomize',
      `--seed=${seed}`,
      ...(process.argv.some((word) => /^(?:-f$|--(?:shard|only-?failures|test-?sequencer))/i.test(word))
        ? []
        : [`--testSequencer=${require.resolve('./sequencer.cjs')}`]),
    ],
  },
};

/** @param {Runner} runner */
function rewriteArguments({ firstSeed, valued, switches, serial, shuffled }) {
  const all = process.argv.splice(2);
  const end = all.includes('--') ? all.indexOf('--') : all.length;
  // Both runners refuse an option that is given twice.
  const kept = all.slice(0, end).filter((word, index) => {
    const before = all[index - 1] ?? '';
    const isValue = valued.test(before) && !before.includes('=');
    return !valued.test(word) && !switches.test(word) && !isValue;
  });
  process.argv.push(...kept, ...serial, ...(round ? shuffled(firstSeed + (round - 1) * 1009) : []), ...all.slice(end));
}

const name = /[\\/](vitest|jest)(?:\.m?js)?$/.exec(process.argv[1] || '')?.[1];
const runner = name && RUNNERS[name];
if (runner && isSerial) {
  rewriteArguments(runner);
  note(`arranged ${name}`);
}

if (isSerial && require('node:worker_threads').isMainThread) {
  // Unset in the first `node --test`, "next" in the restarted one, and that one's process id in its test files.
  const stage = process.env.REPRISE_PROBE_RUNNER;
  if (stage === 'next') {
    process.env.REPRISE_PROBE_RUNNER = String(process.pid);
    note('arranged node:test');
  } else if (stage === String(process.ppid)) require('./node-test.cjs').install();
  else if (!stage && process.execArgv.includes('--test')) require('./node-test.cjs').restart();
}
