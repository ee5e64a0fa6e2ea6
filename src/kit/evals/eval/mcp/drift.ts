import { dotenvsOf } from '../../../../app/config/dotenv.js';
import { mcpTokenOf } from '../../../../app/config/mcp-token.js';
import type { Config } from '../../../../app/config/resolve.js';
import { openRun } from '../../../../app/open-run.js';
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
import { McpProbe, type ProbeTarget } from './probe.js';
import { type CassetteRecordings, type Drift, type Skipped, Survey } from './survey.js';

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

export function recordingsOf(store: Store, cassettes: string[], server: string): CassetteRecordings[] {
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

function targetFor(config: Config, env: Environment, route: string, command: string[]): ProbeTarget {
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
  byCassette: CassetteRecordings[],
  command: string[],
): Promise<DriftReport> {
  const dotenvs = dotenvsOf(config);
  const target = targetFor(config, dotenvs.variables, server, command);
  const run = openRun({ ...config, script: undefined }, { dotenvs });
  const { secrets, folders } = surroundingsOf(command, config.env);
  const redactor = secrets.reduce((known, secret) => known.knowing(secret), run.redactor);
  const here = (value: Json, { world, channel }: Recording): Json => {
    const moved = movedFolders(world.folders, run.folders);
    for (const [place, folder] of Object.entries(channel?.folders ?? {})) moved.set(folder, folders[place] ?? folder);
    if (!moved.size) return value;
    const longestFirst = [...moved.keys()].sort((a, b) => b.length - a.length).map(escapePattern);
    const pattern = new RegExp(`(?<![\\w.-])(?:${longestFirst.join('|')})(?![\\w-])`, 'g');
    return mapStrings(value, (text) => text.replace(pattern, (folder) => moved.get(folder) ?? folder));
  };
  const survey = new Survey(here, redactor, run.fingerprinter.rules, config.maxLive);

  // A server may offer other tools to a client with other capabilities or roots.
  const clients = new Map<string, { opening: Json; roots?: Json; byCassette: CassetteRecordings[] }>();
  for (const [cassette, recordings] of byCassette) {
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
    clients.set(key, { opening, roots, byCassette: [...(clients.get(key)?.byCassette ?? []), [cassette, recordings]] });
  }
  try {
    for (const client of clients.values()) {
      const probe = new McpProbe(target, client.roots);
      await probe
        .open(client.opening)
        .then(() => survey.visit(probe, client.byCassette))
        .finally(() => probe.close());
    }
  } catch (error) {
    survey.fail(asRepriseError(error).message);
  } finally {
    if ('upstream' in target) await target.upstream.close();
  }
  survey.noteUnchecked();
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
