import { messageOf } from '../../../core/error.js';
import { callNameOf, type Recording, type Redacted, type Reply } from '../../../core/exchange.js';
import { at, type Json, listAt, textAt } from '../../../core/json.js';
import { clip, plural } from '../../../core/text.js';
import { isPoll, isRepeatable, isRequest, methodOf, subjectOf } from '../../../dialects/mcp.js';
import { mcpFileOf } from '../../../match/opening.js';
import type { CheckedScript } from '../../../script/script.js';
import type { Entry } from '../../../take/entry.js';
import type { Obstacle } from '../../../take/miss.js';
import type { Take } from '../../../take/take.js';
import { dropRecordings } from '../../../take/unused.js';
import { eventsOf } from '../../../wire/event.js';
import { CallIndex, factsOf } from './call-index.js';
import { sentBefore } from './equal-calls.js';
import { keptInPlace, type Replacement, withoutQuestion } from './leftovers.js';
import { Overlaps } from './overlaps.js';

/** What a take knows of one MCP server, across all its connections. */
export class McpServer {
  /** The recording of the latest call that may have changed it. */
  lastWrite?: string;
  /** A replayed call that a live server would not have had. */
  replayedWrite?: Obstacle;
  hasReplayed = false;
  /** Present if a script speaks of it. */
  script?: CheckedScript;
  /** The recording of the latest live call that may have changed it. */
  liveWrite?: string;
  /** The calls so far that some recordings name as their `branch`. */
  readonly branches: string[] = [];
  /** The recordings that live calls are to replace, by id. */
  readonly replacing = new Map<string, Redacted<Recording>>();
  readonly overlaps = new Overlaps();
  #entries: readonly Entry[] = [];
  #calls?: CallIndex;
  readonly #branchStarts = { ids: new Set<string>(), seen: 0 };
  readonly #readOnly = new Map<string | undefined, boolean | undefined>();
  /** Replayed lists of tools, read only if a call goes live after them. */
  readonly #unread = new Set<Reply>();

  constructor(
    readonly route: string,
    private readonly take: Take,
  ) {
    this.adopt(take.options.script);
  }

  /** Takes the script if it is the first that speaks of this server. */
  adopt(script?: CheckedScript): void {
    if (script?.hasServer(this.route)) this.script ??= script;
  }

  /** Its recordings, in the order of their file. */
  entries(): readonly Entry[] {
    const [first] = this.#entries;
    // The index keeps this list up to date, and knows when the disk is worth another look.
    if (!first || !this.take.index.isCurrent(first)) this.#entries = this.take.index.entriesOf(mcpFileOf(this.route));
    return this.#entries;
  }

  calls(): CallIndex {
    while (!this.#calls?.extend(this.entries())) this.#calls = new CallIndex((message) => this.isMarked(message));
    return this.#calls;
  }

  /** True if some recording names this one as its `branch`. */
  startsBranch(id: string): boolean {
    const [entries, starts] = [this.entries(), this.#branchStarts];
    if (starts.seen > entries.length) starts.seen = 0;
    for (; starts.seen < entries.length; starts.seen++) {
      const branch = entries[starts.seen]?.recording.channel?.branch;
      if (branch) starts.ids.add(branch);
    }
    return starts.ids.has(id);
  }

  /** The tool that a message calls, as the config would name it. */
  toolOf(message: Json): string | undefined {
    return methodOf(message) === 'tools/call' ? `${this.route}/${subjectOf(message)}` : undefined;
  }

  /** True if the config marks the tool read-only. No recording keeps that, so a wrong mark can be taken back. */
  isMarked(message: Json): boolean {
    const { readOnlyTools } = this.take.run;
    const tool = readOnlyTools.length ? this.toolOf(message) : undefined;
    return !!tool && (readOnlyTools.includes(tool) || readOnlyTools.includes(`${this.route}/*`));
  }

  /** Recordings are replaced in the order of their file. One that replay would not serve next cannot count as unchanged. */
  isOutOfTurn(entry: Entry): boolean {
    const differs = (other: Entry): boolean => factsOf(other).result !== factsOf(entry).result;
    return sentBefore(entry, this.take.index.exact(entry.print)).some(differs);
  }

  noteToolList(reply: Reply): void {
    this.#unread.add(reply);
  }

  learnTools(response: Json | undefined): void {
    for (const tool of listAt(response, 'result', 'tools')) {
      const hints = at(tool, 'annotations');
      const readOnly = at(hints, 'readOnlyHint') ?? (at(hints, 'destructiveHint') ? false : undefined);
      this.noteTool(textAt(tool, 'name'), typeof readOnly === 'boolean' ? readOnly : undefined);
    }
  }

  noteTool(name: string | undefined, readOnly: boolean | undefined): void {
    this.#readOnly.set(name, readOnly);
  }

  /** Undefined if the message calls no tool, or the server has not said. */
  isReadOnly(message: Json): boolean | undefined {
    for (const reply of this.#unread) for (const { data } of eventsOf(reply)) this.learnTools(data);
    this.#unread.clear();
    return methodOf(message) === 'tools/call' ? this.#readOnly.get(subjectOf(message)) : undefined;
  }

  /** The take is ending. */
  close(): void {
    try {
      if (this.replacing.size) this.#mendLeftovers();
    } catch (error) {
      this.take.tally.error(messageOf(error));
    }
    this.#noteUnused();
  }

  #mendLeftovers(): void {
    const { index, recorder, run } = this.take;
    const file = mcpFileOf(this.route);
    const replaced = new Map<string, Replacement>();
    const leftovers: Redacted<Recording>[] = [];
    for (const { recording } of index.entriesOf(file)) {
      const old = this.replacing.get(recording.id);
      if (!recorder.own.has(recording.id)) leftovers.push(recording);
      else if (old) replaced.set(old.id, { old, fresh: recording });
    }
    for (const put of keptInPlace(replaced, leftovers)) run.store.commit({ cassette: index.cassette, file, put });
    dropRecordings(this.take, file, withoutQuestion(replaced, leftovers));
  }

  /** A client that stops halfway misses nothing, so the rest is named in the report. */
  #noteUnused(): void {
    const { take, route } = this;
    // A stand-in may have brought a script of its own.
    if (this.script !== take.options.script)
      for (const line of this.script?.unapplied() ?? []) take.tally.unused.add(line);
    if (!this.hasReplayed || !take.repeats.isOnePass) return;
    const left = this.entries().flatMap((entry) => {
      const { request } = entry.recording;
      const isCall = isRequest(request.body) && !isRepeatable(request.body) && !isPoll(request.body);
      return isCall && !take.cursors.usesOf(entry) ? [callNameOf(request)] : [];
    });
    if (!left.length) return;
    const what = `${plural(left.length, 'recorded call')} to the MCP server ${route} went unused`;
    take.tally.unused.add(`cassette "${take.cassette}": ${what}: ${clip([...new Set(left)].join(', '), 200)}`);
  }
}

const serversByTake = new WeakMap<Take, Map<string, McpServer>>();

/** The same object for all of a take's connections to one server. */
export function serverOf(take: Take, route: string): McpServer {
  const servers = serversByTake.get(take) ?? new Map<string, McpServer>();
  const known = servers.get(route);
  if (known) return known;
  const server = new McpServer(route, take);
  serversByTake.set(take, servers.set(route, server));
  take.onSettled.push(() => {
    servers.delete(route);
    server.close();
  });
  return server;
}
