// What `Probes` writes to a temp folder. Each blocks connections to upstreams, and rearranges the runner that it is in.

export const NODE_PROBE = String.raw`
const { appendFileSync } = require('node:fs');
const { Socket } = require('node:net');
const { notes, blocked, isSerial, round } = JSON.parse(process.env.REPRISE_PROBE || '{}');
const note = (line) => appendFileSync(notes, line + '\n');

const connect = Socket.prototype.connect;
Socket.prototype.connect = function (...given) {
  const [first, second] = given.flat();
  const { host, port } = typeof first === 'object' ? first || {} : { port: first, host: second };
  const address = ((typeof host === 'string' && host) || 'localhost').toLowerCase() + ':' + port;
  if (!blocked || !new RegExp(blocked).test(address)) return connect.apply(this, given);
  note('blocked ' + address);
  const error = new Error('reprise check blocked a call to ' + address + ', which went around the proxy');
  this.connecting = true;
  setImmediate(() => this.destroy(Object.assign(error, { code: 'ECONNREFUSED' })));
  return this;
};

// Each first seed reverses a list of up to four tests, where chance would often change nothing.
const RUNNERS = {
  vitest: {
    firstSeed: 28,
    valued: /^--(?:max-?concurrency|sequence\.seed)(?==|$)/i,
    switches: /^--(?:(?:no-)?file-?parallelism|(?:no-)?sequence\.shuffle)/i,
    serial: ['--no-file-parallelism', '--maxConcurrency=1'],
    shuffled: (seed) => ['--sequence.shuffle.files', '--sequence.shuffle.tests', '--sequence.seed=' + seed],
  },
  jest: {
    firstSeed: 134217860,
    valued: /^(?:-w|--max-?workers|--max-?concurrency|--seed)(?==|$)/i,
    switches: /^(?:-i$|-w\d|--run-?in-?band|--randomize)/i,
    serial: ['--runInBand', '--maxConcurrency=1'],
    shuffled: (seed) => [
      '--randomize',
      '--seed=' + seed,
      ...(process.argv.some((word) => /^(?:-f$|--(?:shard|only-?failures|test-?sequencer))/i.test(word))
        ? []
        : ['--testSequencer=' + require.resolve('./sequencer.cjs')]),
    ],
  },
};

const name = /[\\/](vitest|jest)(?:\.m?js)?$/.exec(process.argv[1] || '')?.[1];
if (name && isSerial) {
  const { firstSeed, valued, switches, serial, shuffled } = RUNNERS[name];
  const all = process.argv.splice(2);
  const end = all.includes('--') ? all.indexOf('--') : all.length;
  // Both runners refuse an option that is given twice.
  const isValue = (index) => valued.test(all[index - 1] || '') && !all[index - 1].includes('=');
  process.argv.push(...all.slice(0, end).filter((word, at) => !valued.test(word) && !switches.test(word) && !isValue(at)));
  process.argv.push(...serial, ...(round ? shuffled(firstSeed + (round - 1) * 1009) : []), ...all.slice(end));
  note('arranged ' + name);
}

if (isSerial && require('node:worker_threads').isMainThread) {
  const runner = process.env.REPRISE_PROBE_RUNNER;
  if (runner === 'next') {
    process.env.REPRISE_PROBE_RUNNER = process.pid;
    note('arranged node:test');
  } else if (runner === String(process.ppid)) require('./node-test.cjs').install();
  else if (!runner && process.execArgv.includes('--test')) require('./node-test.cjs').restart();
}
`;

/** Jest's own shuffle stays within a file. */
export const JEST_SEQUENCER = `
const { round } = JSON.parse(process.env.REPRISE_PROBE);
module.exports = class {
  sort(tests) {
    const sorted = [...tests].sort((a, b) => (a.path < b.path ? -1 : 1));
    return round % 2 ? sorted.reverse() : sorted;
  }
  cacheResults() {}
};
`;

export const PYTEST_PROBE = String.raw`
import json, os, random, re, sys
import pytest

SETTINGS = json.loads(os.environ.get("REPRISE_PROBE", "{}"))


def note(line):
    with open(SETTINGS["notes"], "a", encoding="utf-8") as file:
        file.write(line + "\n")


def guard(event, given):
    if event == "socket.connect" and isinstance(given[1], tuple):
        given = given[1]
    elif event != "socket.getaddrinfo":
        return
    address = ":".join(part.decode() if isinstance(part, bytes) else str(part) for part in given[:2]).lower()
    if re.match(SETTINGS["blocked"], address):
        note("blocked " + address)
        raise ConnectionRefusedError(f"reprise check blocked a call to {address}, which went around the proxy")


if SETTINGS:
    sys.addaudithook(guard)


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config):
    if SETTINGS.get("isSerial"):
        config.option.numprocesses = 0
        note("arranged pytest")
    yield


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    if SETTINGS.get("round") == 1:
        items.reverse()
    elif SETTINGS.get("round"):
        random.Random(SETTINGS["round"]).shuffle(items)
`;
