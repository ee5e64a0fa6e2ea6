import type { Environment } from '../core/exchange.js';
import type { Log } from '../core/log.js';
import { Guard } from '../server/guard.js';
import { HttpServer } from '../server/http-server.js';
import type { Run } from '../take/run.js';
import type { Pipeline } from '../transports/http/pipeline.js';
import type { Addresses } from '../upstream/addresses.js';
import { ROUTES } from '../upstream/routes.js';
import { hasLostLogin, restoreVertexCall } from '../upstream/vertex-calls.js';
import { mcpTokenOf } from './config/mcp-token.js';
import type { Config } from './config/resolve.js';
import { usersBaseUrl } from './config/sdk-variables.js';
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
  /** True if the clients have the same variables as the proxy. */
  setsUpClients: boolean;
}

/** A proxy's HTTP server, not yet listening. What replay does not need is loaded by its first request. */
export function openServer(config: Config, parts: ServerParts): HttpServer {
  const { pipeline, run, takes, kit, variables, addresses, log, setsUpClients } = parts;
  // With a base URL of the user's, an SDK sends the same with and without Reprise.
  const withGateway = new Set(
    [...ROUTES].flatMap(([route, { variable }]) => (variable && usersBaseUrl(variable, variables) ? route : [])),
  );
  const credentialed = new Set(
    addresses?.routes.filter((route) => addresses.url(route)?.username || addresses.url(route)?.search),
  );
  return new HttpServer({
    pipeline,
    guard: new Guard(config.host, config.token, config.allowOrigin),
    takeAt: (address, isSocket) => (config.store ? takes.admit(address, isSocket) : takes.at(address)),
    isReady: () => takes.isReady,
    control: async () => (await import('../server/control.js')).controlApi(takes, kit.canary),
    metrics: (request, response) => kit.sendMetrics(request, response),
    viewer: () => kit.viewer(),
    capture: () => takes.capture(),
    mcp: async () => {
      const { McpGateway } = await import('../transports/mcp/http/gateway.js');
      const { scripting } = await import('../kit/mock-mcp/scripting.js');
      return new McpGateway(pipeline, scripting, (server) => mcpTokenOf(config, variables, server));
    },
    restore: (address, request) => {
      const isOursAlone = setsUpClients && !address.isMcp && !withGateway.has(address.route);
      const restored = isOursAlone && restoreVertexCall(address, request, variables);
      return restored ? { ...address, ...restored } : address;
    },
    hasOwnCredentials: (route, headers) =>
      !!addresses &&
      (credentialed.has(route) ||
        addresses.signs(route, headers) ||
        hasLostLogin(headers) ||
        Object.hasOwn(config.mcpToken, route)),
    onBadRequest: (message) => run.noteError(message),
    maxConcurrent: config.maxConcurrent,
    log,
  });
}
