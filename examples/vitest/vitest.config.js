export default { test: { setupFiles: ['reprise-proxy/vitest'] } };
