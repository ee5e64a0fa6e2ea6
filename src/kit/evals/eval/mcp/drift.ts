import { dotenvsOf } from '../../../../app/config/dotenv.js';
import { mcpTokenOf } from '../../../../app/config/mcp-token.js';
import type { Config } from '../../../../app/config/resolve.js';
import { openStudio } from '../../../../app/open-studio.js';
import { escapePattern } from '../../../../core/edit.js';
import { asRepriseError, RepriseError } from '../../../../core/error.js';
import type { Environment, Recording } from '../../../../core/exchange.js';
import { at, type Json, type JsonObject, mapStrings, textAt } from '../../../../core/json.js';
import { isStateless, mcp, methodOf } from '../../../../dialects/mcp.js';
import { mcpFileOf } from '../../../../match/opening.js';
import { movedFolders } from '../../../../match/shown.js';
import type { Store } from '../../../../store/store.js';
import { checkServerName } from '../../../../transports/mcp/stdio/protocol.js';
import { surroundingsOf } from '../../../../transports/mcp/stdio/surroundings.js';
import { Addresses } from '../../../../upstream/addresses.js';
import { UpstreamClient } from '../../../../upstream/client.js';
import { McpProbe, type Way } from './probe.js';
import { type Drift, type Shelved, type Skipped, Survey } from './survey.js';

export interface DriftReport {
  ok: boolean;
  server: string;
  /** How many recorded tools and distinct calls were compared. */
  tools: number;
  calls: number;
  drifts: Drift[];
  /** Recorded calls that were not compared, counted by tool and reason. */
  skipped: Skipped[];
  /** Why something that should have been compared was not. */
  errors: string[];
}

export function recordingsOf(store: Store, cassettes: string[], server: string): Shelved[] {
  checkServerName(server);
  const file = mcpFileOf(server);
  const holders = cassettes.filter((cassette) => store.files(cassette).includes(file));
  if (!holders.length)
    throw new RepriseError('not_found', `No cassette here holds a recording of the MCP server "${server}".`);
  return holders.map((cassette) => {
    const { recordings, damage } = store.read(cassette, file);
    if (damage) throw damage;
    return [cassette, recordings];
  });
}

function wayTo(config: Config, env: Environment, route: string, command: string[]): Way {
  const { maxBodyBytes } = config;
  if (command.length) return { command, env: config.env, maxBodyBytes };
  const url = textAt(config.upstream, route);
  if (!url)
    throw new RepriseError('bad_usage', `Say where "${route}" is: --upstream ${route}=URL, or its COMMAND after --.`);
  const token = mcpTokenOf(config, env, route);
  const upstream = new UpstreamClient(new Addresses({ [route]: { url } }, env), env);
  return { upstream, route, url: new URL(url), token, maxBodyBytes };
}

/** Compares a live server with its recordings. It is reached by `command`, or else at its upstream. Nothing is stored. */
export async function mcpDrift(
  config: Config,
  server: string,
  shelf: Shelved[],
  command: string[],
): Promise<DriftReport> {
  const dotenvs = dotenvsOf(config);
  const way = wayTo(config, dotenvs.variables, server, command);
  const studio = openStudio({ ...config, script: undefined }, { dotenvs });
  const { secrets, folders } = surroundingsOf(command, config.env);
  const redactor = secrets.reduce((known, secret) => known.knowing(secret), studio.redactor);
  const here = (value: Json, { world, channel }: Recording): Json => {
    const moved = movedFolders(world.folders, studio.folders);
    for (const [place, folder] of Object.entries(channel?.folders ?? {})) moved.set(folder, folders[place] ?? folder);
    if (!moved.size) return value;
    const longestFirst = [...moved.keys()].sort((a, b) => b.length - a.length).map(escapePattern);
    const pattern = new RegExp(`(?<![\\w.-])(?:${longestFirst.join('|')})(?![\\w-])`, 'g');
    return mapStrings(value, (text) => text.replace(pattern, (folder) => moved.get(folder) ?? folder));
  };
  const survey = new Survey(here, redactor, config.maxLive);

  // A server may offer other tools to a client with other capabilities or roots.
  const clients = new Map<string, { opening: Json; roots?: Json; shelf: Shelved[] }>();
  for (const [cassette, recordings] of shelf) {
    const bodies = recordings.map((recording) => here(recording.request.body, recording));
    const opening = bodies.find((body) => methodOf(body) === 'initialize') ?? bodies.find(isStateless);
    if (!opening) {
      survey.errors.add(`Cassette "${cassette}" holds no handshake with the server.`);
      continue;
    }
    const roots = at(
      bodies.find((body) => at(body, 'result', 'roots')),
      'result',
    );
    const params = at(mcp.plainBody?.(opening as JsonObject), 'params');
    const key = JSON.stringify([isStateless(opening) ? at(params, '_meta') : params, roots]);
    clients.set(key, { opening, roots, shelf: [...(clients.get(key)?.shelf ?? []), [cassette, recordings]] });
  }
  try {
    for (const client of clients.values()) {
      const probe = new McpProbe(way, client.roots);
      await probe
        .open(client.opening)
        .then(() => survey.visit(probe, client.shelf))
        .finally(() => probe.close());
    }
  } catch (error) {
    survey.fail(asRepriseError(error).message);
  } finally {
    if ('upstream' in way) await way.upstream.close();
  }
  if (!survey.tools.size && !survey.errors.size)
    survey.errors.add('No list of tools is recorded, so there is nothing to compare.');
  return {
    ok: !survey.drifts.size && !survey.errors.size,
    server,
    tools: survey.tools.size,
    calls: survey.calls.size,
    drifts: [...survey.drifts.values()],
    skipped: [...survey.skipped.values()],
    errors: [...survey.errors],
  };
}
