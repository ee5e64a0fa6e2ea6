import { asRepriseError, RepriseError } from '../../../../core/error.js';
import type { Recording } from '../../../../core/exchange.js';
import { at, type Json, type JsonObject, listAt, textAt } from '../../../../core/json.js';
import { clip } from '../../../../core/text.js';
import { methodOf, subjectOf } from '../../../../dialects/mcp.js';
import type { Redactor } from '../../../../redact/redactor.js';
import type { McpProbe } from './probe.js';
import {
  asRecorded,
  changesOf,
  definitionOf,
  followsWrite,
  responseOf,
  resultOf,
  type ToolChange,
  whyNotAgain,
} from './tool-changes.js';

export interface Drift {
  tool: string;
  kind: 'added' | 'removed' | 'changed' | 'result';
  /** For a result, the call's arguments. */
  arguments?: Json;
  changes: ToolChange[];
  cassettes: string[];
}

export interface Skipped {
  tool: string;
  reason: string;
  calls: number;
}

export type CassetteRecordings = [cassette: string, recordings: readonly Recording[]];
const MOST_PAGES = 1000;

/** Compares a live server's tools and results with their recordings. */
export class Survey {
  readonly drifts = new Map<string, Drift>();
  readonly skipped = new Map<string, Skipped>();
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

  async visit(probe: McpProbe, byCassette: CassetteRecordings[]): Promise<void> {
    const live = await this.#liveTools(probe);
    const results = new Map<string, Promise<Json>>();
    const call = (tool: string, params: JsonObject, round: number): Promise<Json> => {
      const key = JSON.stringify([params, round]);
      if (!results.has(key)) results.set(key, this.#call(probe, params, live.get(tool)));
      return results.get(key) as Promise<Json>;
    };
    for (const [cassette, recordings] of byCassette) {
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
