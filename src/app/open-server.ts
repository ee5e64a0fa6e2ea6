import type { Environment } from '../core/exchange.js';
import type { Log } from '../core/log.js';
import { Guard } from '../server/guard.js';
import { HttpServer } from '../server/http-server.js';
import type { Run } from '../take/run.js';
import type { Pipeline } from '../transports/http/pipeline.js';
import type { Addresses } from '../upstream/addresses.js';
import { mcpTokenOf } from './config/mcp-token.js';
import type { Config } from './config/resolve.js';
import type { ProxyKit } from './kit.js';
import type { Takes } from './takes.js';

interface ServerParts {
  pipeline: Pipeline;
  run: Run;
  takes: Takes;
  kit: ProxyKit;
  variables: Environment;
  /** Absent if nothing may go live. */
  addresses?: Addresses;
  log?: Log;
}

/** A proxy's HTTP server, not yet listening. What replay does not need is loaded by its first request. */
export function openServer(config: Config, parts: ServerParts): HttpServer {
  const { pipeline, run, takes, kit, variables, addresses, log } = parts;
  const credentialed = new Set(
    addresses?.routes.filter((route) => addresses.url(route)?.username || addresses.url(route)?.search),
  );
  return new HttpServer({
    pipeline,
    guard: new Guard(config.host, config.token, config.allowOrigin),
    takeAt: (address, isSocket) => (config.store ? takes.admit(address, isSocket) : takes.at(address)),
    isReady: () => takes.isReady,
    control: async () => (await import('../server/control.js')).controlApi(takes),
    metrics: (request, response) => kit.sendMetrics(request, response),
    viewer: () => kit.viewer(),
    capture: () => takes.capture(),
    mcp: async () => {
      const { McpGateway } = await import('../transports/mcp/http/gateway.js');
      const { scripting } = await import('../kit/mock-mcp/scripting.js');
      return new McpGateway(pipeline, scripting, (server) => mcpTokenOf(config, variables, server));
    },
    hasOwnCredentials: (route, headers) =>
      !!addresses &&
      (credentialed.has(route) || addresses.signs(route, headers) || Object.hasOwn(config.mcpToken, route)),
    onBadRequest: (message) => run.noteError(message),
    maxConcurrent: config.maxConcurrent,
    log,
  });
}
