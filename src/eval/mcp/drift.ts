import { openStudio } from '../../app/open-studio.js';
import { readDotenvs, withDotenvs } from '../../config/dotenv.js';
import type { Config } from '../../config/resolve.js';
import { escapePattern } from '../../core/edit.js';
import { asRepriseError, RepriseError } from '../../core/error.js';
import type { Environment, Recording } from '../../core/exchange.js';
import { at, type Json, type JsonObject, listAt, mapStrings, textAt } from '../../core/json.js';
import { clip } from '../../core/text.js';
import { isStateless, mcp, methodOf, subjectOf } from '../../dialects/mcp.js';
import { mcpFileOf } from '../../match/opening.js';
import { movedFolders } from '../../match/write-back.js';
import { checkServerName } from '../../pipeline/mcp/said.js';
import type { Redactor } from '../../redact/redactor.js';
import { surroundingsOf } from '../../stdio/surroundings.js';
import type { Store } from '../../store/store.js';
import { Addresses } from '../../upstream/addresses.js';
import { UpstreamClient } from '../../upstream/client.js';
import { McpProbe, type Way } from './probe.js';
import {
  asRecorded,
  type Change,
  changesOf,
  definitionOf,
  followsWrite,
  responseOf,
  resultOf,
  whyNotAgain,
} from './tool-changes.js';

export interface Drift {
  tool: string;
  kind: 'added' | 'removed' | 'changed' | 'result';
  /** For a result, the call's arguments. */
  arguments?: Json;
  changes: Change[];
  cassettes: string[];
}

export interface DriftReport {
  ok: boolean;
  server: string;
  /** How many recorded tools and distinct calls were compared. */
  tools: number;
  calls: number;
  drifts: Drift[];
  /** Recorded calls that were not compared, counted by tool and reason. */
  skipped: { tool: string; reason: string; calls: number }[];
  /** Why something that should have been compared was not. */
  errors: string[];
}

type Shelved = [cassette: string, recordings: readonly Recording[]];
const MOST_PAGES = 1000;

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
  const maxBodyBytes = config.maxBodyMb * 2 ** 20;
  if (command.length) return { command, env: config.env, maxBodyBytes };
  const [url, variable] = [textAt(config.upstream, route), textAt(config.mcpToken, route)];
  if (!url)
    throw new RepriseError('bad_usage', `Say where "${route}" is: --upstream ${route}=URL, or its COMMAND after --.`);
  const token = variable && env[variable]?.trim();
  if (variable && !token)
    throw new RepriseError('bad_config', `Set ${variable}, the token of "${route}", in the environment or in .env.`);
  const upstream = new UpstreamClient(new Addresses({ [route]: { url } }, env), env);
  return { upstream, route, url: new URL(url), token, maxBodyBytes };
}

/** One look at a live server, beside its recordings. */
class Survey {
  readonly drifts = new Map<string, Drift>();
  readonly skipped = new Map<string, DriftReport['skipped'][number]>();
  readonly errors = new Set<string>();
  readonly tools = new Set<string>();
  readonly calls = new Set<string>();
  #sent = 0;

  constructor(
    /** Puts this machine's folders into a recorded value. */
    private readonly here: (value: Json, recording: Recording) => Json,
    private readonly redactor: Redactor,
    private readonly maxLive = Number.POSITIVE_INFINITY,
  ) {}

  async visit(probe: McpProbe, shelf: Shelved[]): Promise<void> {
    const live = await this.#liveTools(probe);
    const results = new Map<string, Promise<Json>>();
    const call = (tool: string, params: JsonObject, round: number): Promise<Json> => {
      const key = JSON.stringify([params, round]);
      if (!results.has(key)) results.set(key, this.#call(probe, params, live.get(tool)));
      return results.get(key) as Promise<Json>;
    };
    for (const [cassette, recordings] of shelf) {
      this.#compareTools(cassette, recordings, live);
      for (const recording of recordings) {
        const { body } = recording.request;
        const tool = methodOf(body) === 'tools/call' ? subjectOf(body) : undefined;
        if (tool === undefined) continue;
        const definition = live.get(tool);
        const reason = definition ? whyNotAgain(recording, definition) : 'the server does not list it';
        if (reason) this.#skip(tool, reason);
        else
          await this.#compareResult(cassette, recording, tool, (params, round) => call(tool, params, round)).catch(
            (error) => this.fail(`${tool}: ${asRepriseError(error).message}`),
          );
      }
    }
  }

  fail(why: string): void {
    this.errors.add(clip(this.redactor.text(why), 500));
  }

  async #liveTools(probe: McpProbe): Promise<Map<string, Json>> {
    const tools = new Map<string, Json>();
    let cursor: string | undefined;
    for (let page = 0; page < MOST_PAGES; page++) {
      const result = await probe.result('tools/list', cursor ? { cursor } : {});
      for (const tool of listAt(result, 'tools')) tools.set(textAt(tool, 'name') ?? '', tool);
      cursor = textAt(result, 'nextCursor');
      if (!cursor) return tools;
    }
    throw new RepriseError('upstream_failed', `The MCP server's list of tools has no end after ${MOST_PAGES} pages.`);
  }

  async #call(probe: McpProbe, params: JsonObject, tool?: Json): Promise<Json> {
    if (this.#sent++ >= this.maxLive)
      throw new RepriseError('max_live', `not called, because --max-live allows ${this.maxLive} live calls.`);
    return resultOf(asRecorded(await probe.ask('tools/call', params, tool), this.redactor));
  }

  #compareTools(cassette: string, recordings: readonly Recording[], live: Map<string, Json>): void {
    const lists = recordings.filter(({ request }) => methodOf(request.body) === 'tools/list');
    // A write may change what is listed, so later lists count only where there are no others.
    const early = lists.filter((list) => !followsWrite(list));
    const known = new Set<string>();
    let isWhole = false;
    for (const list of early.length ? early : lists) {
      const result = this.here(at(responseOf(list), 'result') ?? null, list);
      isWhole ||= !!result && !at(result, 'nextCursor');
      for (const recorded of listAt(result, 'tools')) {
        const tool = textAt(recorded, 'name') ?? '';
        const now = live.get(tool);
        known.add(tool);
        this.tools.add(tool);
        const shown = now && asRecorded(definitionOf(now), this.redactor);
        const changes = shown ? changesOf(definitionOf(recorded), shown) : [];
        if (!now || changes.length) this.#note(cassette, { tool, kind: now ? 'changed' : 'removed', changes });
      }
    }
    for (const tool of isWhole ? live.keys() : [])
      if (!known.has(tool)) this.#note(cassette, { tool: this.redactor.text(tool), kind: 'added', changes: [] });
  }

  async #compareResult(
    cassette: string,
    recording: Recording,
    tool: string,
    call: (params: JsonObject, round: number) => Promise<Json>,
  ): Promise<void> {
    const given = this.here(at(recording.request.body, 'params', 'arguments') ?? {}, recording);
    const params = { name: tool, arguments: given };
    const first = await call(params, 1);
    const all = changesOf(this.here(resultOf(responseOf(recording) ?? null), recording), first);
    // What differs between two live calls, such as a clock, says nothing about drift.
    const unsteady = new Set(all.length ? changesOf(first, await call(params, 2)).map(({ path }) => path) : []);
    const changes = all.filter(({ path }) => !unsteady.has(path));
    if (changes.length) this.#note(cassette, { tool, kind: 'result', arguments: given, changes });
    if (all.length && !changes.length) this.#skip(tool, 'it differs only where two live calls differ too');
    else this.calls.add(JSON.stringify(params));
  }

  #note(cassette: string, drift: Omit<Drift, 'cassettes'>): void {
    const key = JSON.stringify(drift);
    this.drifts.set(key, { ...drift, cassettes: [...new Set(this.drifts.get(key)?.cassettes).add(cassette)] });
  }

  #skip(tool: string, reason: string): void {
    const key = `${tool}\n${reason}`;
    this.skipped.set(key, { tool, reason, calls: (this.skipped.get(key)?.calls ?? 0) + 1 });
  }
}

/** Compares a live server with its recordings. It is reached by `command`, or else at its upstream. Nothing is stored. */
export async function mcpDrift(
  config: Config,
  server: string,
  shelf: Shelved[],
  command: string[],
): Promise<DriftReport> {
  const dotenvs = readDotenvs(config.cwd);
  const way = wayTo(config, withDotenvs(config.env, dotenvs), server, command);
  const studio = openStudio({ ...config, script: undefined }, dotenvs, false);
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
