// Orders Jest's test files. Its own `--randomize` shuffles only within a file.
const { round } = JSON.parse(process.env.REPRISE_PROBE || '{}');

module.exports = class {
  /** @param {{ path: string }[]} tests */
  sort(tests) {
    const sorted = [...tests].sort((a, b) => (a.path < b.path ? -1 : 1));
    return round % 2 ? sorted.reverse() : sorted;
  }

  cacheResults() {}
};
