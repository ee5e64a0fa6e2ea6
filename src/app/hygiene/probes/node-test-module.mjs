// What a test file gets from `import … from 'node:test'`. node-test.cjs has patched `require` to give the same.
import { createRequire } from 'node:module';

// @ts-expect-error Node's types declare this module with `export =`, though it has named exports too.
export * from 'node:test';

const patched = createRequire(import.meta.url)('node:test');
export default patched;
export const { test, it, describe, suite } = patched;
