import { describe, test } from 'vitest';
import { expectEverything, expectModern } from '../transports/mcp/expectations.mjs';

describe.each(['v1', 'v2', 'python'])('the %s client gets the same direct, recorded and replayed', (sdk) => {
  test.each(['stdio', 'streamableHttp', 'sse'])('from server-everything over %s', (transport) =>
    // The Python client refuses the task handles of 2025-11-25, with or without a proxy.
    expectEverything(sdk, transport, { withTask: sdk !== 'python' }),
  );
});

describe.each(['v2', 'python'])('the %s client gets the same direct, recorded and replayed', (sdk) => {
  test.each(['stdio', 'streamableHttp'])('from a 2026-07-28 server over %s', (transport) =>
    expectModern(sdk, transport),
  );
});
