import { asRepriseError, RepriseError } from '../../../../core/error.js';
import type { Recording, World } from '../../../../core/exchange.js';
import { at, type Json, type JsonObject, listAt, textAt } from '../../../../core/json.js';
import { clip } from '../../../../core/text.js';
import { methodOf, subjectOf } from '../../../../dialects/mcp.js';
import { compileRules, type Rules } from '../../../../match/rules.js';
import type { Redactor } from '../../../../redact/redactor.js';
import type { McpProbe } from './probe.js';
import { withoutNoise } from './result-noise.js';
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
  /** Absent for the server's instructions. */
  tool?: string;
  kind: 'added' | 'removed' | 'changed' | 'result' | 'instructions';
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
const NO_RULES = compileRules([]);

/** Compares a live server's instructions, tools and results with their recordings. */
export class Survey {
  readonly drifts = new Map<string, Drift>();
  readonly skipped = new Map<string, Skipped>();
  readonly errors = new Set<string>();
  readonly tools = new Set<string>();
  readonly calls = new Set<string>();
  /** The tools of which a call was made again, and the read-only ones of which a call was not. */
  readonly #called = new Set<string>();
  readonly #leftOut = new Set<string>();
  readonly #start = Date.now();
  #sent = 0;

  constructor(
    /** Puts this machine's folders into a recorded value. */
    private readonly here: (value: Json, recording: Recording) => Json,
    private readonly redactor: Redactor,
    private readonly rules: Rules,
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
      await this.#compareInstructions(cassette, recordings, probe);
      this.#compareTools(cassette, recordings, live);
      for (const recording of recordings) {
        const { body } = recording.request;
        const tool = methodOf(body) === 'tools/call' ? subjectOf(body) : undefined;
        if (tool === undefined) continue;
        const definition = live.get(tool);
        const reason = definition ? whyNotAgain(recording, definition) : 'the server does not list it';
        if (!reason) this.#called.add(tool);
        else if (recording.channel?.readOnly) this.#leftOut.add(tool);
        if (reason) this.#skip(tool, reason);
        else
          await this.#compareResult(cassette, recording, tool, (params, round) => call(tool, params, round)).catch(
            (error) => this.fail(`${tool}: ${asRepriseError(error).message}`),
          );
      }
    }
  }

  /** Leaving out a call that may write is no fault, as long as some result was checked. */
  noteUnchecked(): void {
    if (this.errors.size) return;
    if (!this.tools.size) this.fail('No list of tools is recorded, so there is nothing to compare.');
    else if (this.skipped.size && !this.#called.size)
      this.fail('No recorded call could be made again, so no result was compared.');
    else
      for (const tool of this.#leftOut)
        if (!this.#called.has(tool)) this.fail(`${tool}: none of its results was compared.`);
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
    return asRecorded(await probe.ask('tools/call', params, tool), this.redactor);
  }

  /** Clients put a server's instructions into the system prompt. */
  async #compareInstructions(cassette: string, recordings: readonly Recording[], probe: McpProbe): Promise<void> {
    const instructionsIn = (result: Json): Json => ({ instructions: textAt(result, 'instructions') ?? '' });
    for (const recording of recordings) {
      const isGreeting = /^(?:initialize|server\/discover)$/.test(methodOf(recording.request.body) ?? '');
      const recorded = isGreeting && at(responseOf(recording), 'result');
      if (!recorded) continue;
      const live = asRecorded(instructionsIn(await probe.greeting()), this.redactor);
      const changes = changesOf(this.here(instructionsIn(recorded), recording), live);
      if (changes.length) this.#note(cassette, { kind: 'instructions', changes });
    }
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
    const recorded = this.here(responseOf(recording) ?? null, recording);
    const first = await call(params, 1);
    const between = (a: Json, b: Json): ToolChange[] => changesOf(resultOf(a), resultOf(b));
    if (!between(recorded, first).length) return void this.calls.add(JSON.stringify(params));

    const second = await call(params, 2);
    const now: World = {
      now: Date.now(),
      takeStart: this.#start,
      utcOffset: -new Date().getTimezoneOffset(),
      folders: {},
    };
    const compare = (rules: Rules): { open?: ToolChange; changes: ToolChange[] } => {
      const [one = null, two = null] = [first, second].map((each) => withoutNoise(each, tool, now, rules));
      const all = between(withoutNoise(recorded, tool, recording.world, rules), one);
      // What differs between two live calls neither shows drift nor rules it out.
      const unsteady = new Set(between(one, two).map(({ path }) => path));
      return { open: all[0], changes: all.filter(({ path }) => !unsteady.has(path)) };
    };
    // A rule excuses only what varies: a steady change is drift, though a request may hold it.
    const strict = compare(NO_RULES);
    const { open, changes } = strict.changes.length ? strict : compare(this.rules);
    if (changes.length) this.#note(cassette, { tool, kind: 'result', arguments: given, changes });
    if (changes.length || !open) this.calls.add(JSON.stringify(params));
    else
      this.fail(
        `${tool}: ${open.path} was not compared, as it differs between two live calls. Add a rule for the part that varies.`,
      );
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
