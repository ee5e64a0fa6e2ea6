import type { Environment } from '../core/exchange.js';
import type { Log } from '../core/log.js';
import type { Meter } from '../kit/telemetry/meter.js';
import { Guard } from '../server/guard.js';
import { HttpServer } from '../server/http-server.js';
import type { Studio } from '../take/studio.js';
import type { Pipeline } from '../transports/http/pipeline.js';
import type { Addresses } from '../upstream/addresses.js';
import { mcpTokenOf } from './config/mcp-token.js';
import type { Config } from './config/resolve.js';
import type { Takes } from './takes.js';
import type { Viewer } from './viewer.js';

interface Parts {
  pipeline: Pipeline;
  studio: Studio;
  takes: Takes;
  meter: Meter;
  variables: Environment;
  /** Absent if nothing may go live. */
  addresses?: Addresses;
  log?: Log;
  viewer(): Promise<Viewer>;
}

/** A proxy's HTTP server, not yet listening. What replay does not need is loaded by its first request. */
export function openServer(config: Config, parts: Parts): HttpServer {
  const { pipeline, studio, takes, meter, variables, addresses, log, viewer } = parts;
  const credentialed = new Set(
    addresses?.routes.filter((route) => addresses.url(route)?.username || addresses.url(route)?.search),
  );
  return new HttpServer({
    pipeline,
    guard: new Guard(config.host, config.token),
    takeAt: (address, isSocket) => (config.store ? takes.admit(address, isSocket) : takes.at(address)),
    isReady: () => takes.isReady,
    control: async () => (await import('../server/control.js')).controlApi(takes),
    metrics: async (...args) =>
      (await import('../kit/telemetry/prometheus.js')).sendMetrics(meter, studio.takes.size, ...args),
    viewer,
    capture: () => takes.capture(),
    mcp: async () => {
      const { McpGateway } = await import('../transports/mcp/http/gateway.js');
      const { scripting } = await import('../kit/mock-mcp/scripting.js');
      return new McpGateway(pipeline, scripting, (server) => mcpTokenOf(config, variables, server));
    },
    hasOwnCredentials: (route, headers) =>
      !!addresses &&
      (credentialed.has(route) || addresses.signs(route, headers) || Object.hasOwn(config.mcpToken, route)),
    onBadRequest: (message) => studio.noteError(message),
    maxConcurrent: config.maxConcurrent,
    log,
  });
}
