import { createServer } from 'node:http';
import type { Config } from '../../app/config/resolve.js';
import { print } from '../../app/terminal/output.js';
import { onStopSignal } from '../../app/terminal/signals.js';
import { RepriseError } from '../../core/error.js';
import { listen } from '../../server/listen.js';
import { isLoopback } from '../../upstream/endpoint.js';
import { Viewer } from './server/viewer.js';

/** Beside the proxy's own, so that both can run. */
const UI_PORT = 4748;

/** Serves the viewer and nothing else: there is no proxy behind it. `port` is the flag's, as the config's is the proxy's. */
export async function ui(config: Config, port = UI_PORT): Promise<number> {
  const isLocal = isLoopback(config.host);
  if (!isLocal && !config.token)
    throw new RepriseError('bad_config', 'Beyond loopback the viewer needs a token. Set REPRISE_TOKEN.');
  const viewer = new Viewer(config);
  const server = createServer((request, response) => viewer.handle(request, response));
  const url = await listen(server, config.host, port);
  const stopped = new Promise<void>(onStopSignal);
  print(`The viewer is at ${url}/_reprise/${isLocal ? '' : '?token=TOKEN'}\nCtrl-C stops it.`);
  await stopped;
  viewer.close();
  server.close().closeAllConnections();
  return 0;
}
