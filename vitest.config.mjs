import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const shared = { testTimeout: 30_000, hookTimeout: 30_000 };

export default defineConfig({
  test: {
    // Most of these tests wait for other processes, so no core needs to be left free.
    maxWorkers: Math.min(availableParallelism(), 8),
    projects: [
      { test: { ...shared, name: 'quick', include: ['test/**/*.test.mjs'], exclude: ['test/full/**'] } },
      // These need more than Node, and fail without it.
      { test: { ...shared, name: 'full', include: ['test/full/**/*.test.mjs'], testTimeout: 120_000 } },
    ],
  },
});
