import type { ScriptedServer } from '../../script/mcp-server.js';
import type { McpServer } from '../../transports/mcp/order/mcp-server.js';
import type { Scripting } from '../../transports/mcp/scripting.js';
import { OAuthGate } from './oauth-gate.js';
import { ScriptedSide } from './scripted-side.js';
import { ServerProgress } from './server-progress.js';

const states = new WeakMap<McpServer, { progress: ServerProgress; gate?: OAuthGate }>();

function stateOf(server: McpServer): ReturnType<typeof states.get> {
  const { route, script } = server;
  if (script && !states.has(server)) {
    const data = script.data.mcp?.[route] as ScriptedServer;
    const progress = new ServerProgress(route, data, script);
    states.set(server, { progress, gate: data.oauth && new OAuthGate(data.oauth, () => progress.use('oauth')) });
  }
  return states.get(server);
}

export const scripting: Scripting = {
  connect(server, context) {
    const state = stateOf(server);
    return state && new ScriptedSide(state.progress, context);
  },
  signIn: (server) => stateOf(server)?.gate,
};
