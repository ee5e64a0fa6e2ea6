import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// A busy machine may take seconds over what a test polls for.
const shared = { testTimeout: 60_000, hookTimeout: 60_000, expect: { poll: { timeout: 15_000 } } };
const REDIS_STORE = 'test/full/redis-store.test.mjs';
const WITH_MOCKED_MODULES = ['test/core/rename-retry.test.mjs', 'test/transports/http/parallel.test.mjs'];
const COVERED = ['match', 'redact', 'store', 'transports'].map((folder) => `src/${folder}/**`);

export default defineConfig({
  test: {
    // Most of these tests wait for other processes, so there is one worker more than there are cores.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    projects: [
      // Loading src/ takes longer than most files' tests, so a worker keeps it from one file to the next.
      {
        test: {
          ...shared,
          name: 'quick',
          include: ['test/**/*.test.mjs'],
          exclude: ['test/full/**', ...WITH_MOCKED_MODULES],
          isolate: false,
          restoreMocks: true,
          unstubEnvs: true,
          unstubGlobals: true,
        },
      },
      { test: { ...shared, name: 'mocked', include: WITH_MOCKED_MODULES } },
      // These need more than Node, and fail without it.
      {
        test: {
          ...shared,
          name: 'full',
          include: ['test/full/**/*.test.mjs'],
          exclude: [REDIS_STORE],
          testTimeout: 120_000,
        },
      },
      { test: { ...shared, name: 'redis', include: [REDIS_STORE] } },
    ],
    // Counts what runs in the tests' own processes, and so nothing that only the built command reaches.
    coverage: {
      include: COVERED,
      // This runs in the process of `reprise mcp`.
      exclude: ['src/transports/mcp/stdio/**'],
      reporter: [['text', { skipFull: true }], 'html'],
      thresholds: Object.fromEntries(COVERED.map((folder) => [folder, { lines: 95 }])),
    },
  },
});
