// What the viewer's page reads. Every endpoint is a GET under `/_reprise/api/`, so `api/…` from the page.
// Names go in the query, as a cassette's may hold slashes. Every string is somebody's text: show it as text.
// A failure has a status of 400 or more and the body `ApiError`. Beyond loopback the page is opened as
// `/_reprise/?token=…`, which sets a cookie: the page itself has nothing to send.

import type { Mode, Outcome, Recording, Reply, Request } from '../../core/exchange.js';
import type { Json, JsonObject } from '../../core/json.js';
import type { Step, Usage } from '../../core/step.js';
import type { ReplyTranscript } from '../../dialects/transcript.js';
import type { Figures } from '../../history/figures.js';
import type { GateRecord, TestVerdict } from '../../history/run-record.js';
import type { CassetteSummary } from '../../trajectory/summary.js';

export type { CassetteSummary, Figures };

export interface ApiError {
  error: { message: string };
}

/** `info` */
export interface Info {
  version: string;
  /** False for `reprise ui`, which only reads files, and so has no live traffic. */
  isLive: boolean;
  /** Only if live. */
  mode?: Mode;
  /** Only if live: the short id of the proxy's run, which is another after a restart. */
  run?: string;
  /** The cassettes' folder. */
  dir: string;
}

/** A stretch of a list, asked for with `offset` (default 0) and `limit` (default 100, at most 500). */
export interface Page<T> {
  total: number;
  offset: number;
  items: T[];
}

/** `cassettes?offset&limit` gives `Page<CassetteRow>`, by name. */
export interface CassetteRow extends CassetteSummary {
  name: string;
  /** True if it has so many files that only the first are summed up. `trajectories` is always whole. */
  isPartial?: boolean;
  /** The cassette that it is a fork of. */
  forkOf?: string;
}

/** `trajectories?cassette&offset&limit` gives `Page<TrajectoryRow>`, by file name. */
export interface TrajectoryRow extends CassetteSummary {
  cassette: string;
  file: string;
  /** The start of the first thing that the user said, or else what was called. */
  title: string;
}

/** Where a recording is. Without `file` it is a whole cassette; without `id`, a whole trajectory. */
interface RecordingAddress {
  cassette: string;
  file?: string;
  /** A `ViewTurn`'s `id`. */
  id?: string;
}

/** A name, or a turn, that has the words. */
export interface Hit extends RecordingAddress {
  in: 'name' | 'text';
  /** The first match, with the words around it. */
  before: string;
  match: string;
  after: string;
}

/** `search?q[&from]`, in any case. Names come first. Each answer is quick, so it may cover only some of the files. */
export interface SearchResults {
  hits: Hit[];
  /** Files searched so far, and in all. */
  searched: number;
  total: number;
  /** Set while there are files left: ask again with it as `from`, and add the hits. */
  next?: number;
}

export interface Image {
  /** Relative to the page, for an `<img>`. Absent if it is a link to elsewhere or of a type that is not safe to show. */
  url?: string;
  type?: string;
  bytes?: number;
  /** The address that the request gave instead of data. Show it as text; never load it. */
  link?: string;
}

export interface Tool {
  name: string;
  description?: string;
  /** The whole definition, as it was sent. */
  definition: Json;
}

/** One exchange. It holds only what is new in it, so a list of turns grows linearly. */
export interface ViewTurn extends ReplyTranscript {
  /** With the cassette and `file`, what `raw` needs. Unique in its file. */
  id: string;
  file: string;
  /** `count` only asked for a request's size. */
  kind: 'model' | 'count' | 'mcp' | 'other';
  isSocket?: boolean;
  /** True for a call of a recorded tool, which is stored as an MCP call. */
  isRecordedTool?: boolean;
  route: string;
  target: string;
  model?: string;
  status: number;
  isAnswered: boolean;
  /** For a model's turn: its conversation, numbered across the answer, and the index in `turns` that it goes on from. */
  conversation?: number;
  follows?: number;
  /** An index in `toolSets`. Only if they are not those of the turn that it follows. */
  tools?: number;
  /** What the request adds. The system prompt is a step of kind `system`. A result has the `id` of its call. */
  sent: Step[];
  /** A model's other fields. Only if they or `target` are not those of the turn that it follows. */
  parameters?: JsonObject;
  /** Those that are new in this request, and those in the reply. The steps' text has their type and size. */
  images?: { sent: Image[]; answer: Image[] };
  /** In ms since 1970. */
  startedAt: number;
  /** Until the first frame with any content; for a reply that is not streamed, the same as `ms`. */
  firstTokenMs: number;
  ms: number;
  tokens?: Usage;
  /** The size of the whole request's text, for providers that report no tokens. */
  contextChars: number;
  acceptedAt?: string;
  imported?: Recording['imported'];
  forkOf?: Recording['forkOf'];
}

/** `turns?cassette[&file]`: one trajectory, or all of a cassette with MCP calls and socket messages in between. */
export interface Turns {
  cassette: string;
  file?: string;
  turns: ViewTurn[];
  toolSets: Tool[][];
  damaged: string[];
  /** For a cassette too large to show at once: how many files were left out. Open those through `trajectories`. */
  omittedFiles?: number;
}

/** `noise` gives `NoiseEntry[]`: what `reprise learn` has found to vary. */
export interface NoiseEntry {
  tool?: string;
  place?: string;
  /** The template, or else the rule as it is written. */
  text: string;
}

/** `fork?cassette&file&id`: the parts of the command that forks at a turn. It fails where `reprise fork` would. */
export interface ForkCommand {
  /** Up to and with `--`. */
  start: string;
  /** What last ran this cassette, if the history has it. */
  agent?: string;
}

/** `raw?cassette&file&id` */
export interface Raw {
  request: Request;
  /** Absent if Reprise answered with an error. */
  reply?: Reply;
}

/**
 * `traffic` gives `TrafficRow[]`, oldest first. `events` is a server-sent stream: each message is one `TrafficRow`,
 * starting with the recent ones, and each event `state` is a `TrafficState`, so the stream alone is enough. Traffic is
 * kept only from when a viewer is open.
 * Both are 404 unless `isLive`.
 */
export interface TrafficRow {
  /** As in `Info`. */
  run: string;
  /** Counts up. A gap means that the reader fell behind. Calls in flight have a count of their own. */
  number: number;
  cassette: string;
  test?: string;
  outcome: Outcome | 'in flight';
  target: string;
  model?: string;
  status: number;
  startedAt: number;
  ms: number;
  tokens?: Usage;
  /** The start of the answer, or of the error. */
  preview: string;
}

export interface TrafficState {
  run: string;
  /** The number of the oldest exchange that can still be opened. */
  oldest: number;
  inFlight: TrafficRow[];
}

/**
 * `exchange?number[&run]`, or `exchange?flight[&run]` for a row that was in flight, which gives the exchange once it has
 * ended. 404 once it is no longer among the recent ones. `turn.sent` is the whole conversation.
 */
export interface TrafficDetail extends Raw {
  row: TrafficRow;
  /** The cassette as `turns` names it. Absent if it has no recordings. */
  folder?: string;
  /** The message that the client got from Reprise, the id of a miss's cause, and what the log adds. */
  error?: string;
  cause?: string;
  note?: string;
  turn: ViewTurn;
  toolSets: Tool[][];
}

export interface MissChange {
  place: string;
  /** Excerpts. One is absent if something was added or removed; both, if `place` says it all. */
  recorded?: string;
  present?: string;
}

export interface MissCause {
  id: string;
  number: number;
  count: number;
  /** How many cassettes it was met in. `cassette` is the first. */
  cassettes: number;
  cassette: string;
  target: string;
  reason: 'no-cassette' | 'unknown' | 'used-up' | 'further' | 'changed' | 'crossed' | 'state';
  /** Why, in words, if `changes` do not say it. */
  situation?: string;
  /** `turn` counts from 1. */
  nearest?: RecordingAddress & { file: string; turn: number };
  changes: MissChange[];
  /** There may be more than are listed. */
  changeCount: number;
  /** `action` is the thing to copy, unless it `isOutline`: advice in words, or a command with a blank to fill in. */
  remedies: { label: string; action: string; isOutline: boolean }[];
  /** True if it has been accepted, or its requests have got recordings, since it last missed. */
  isMended?: boolean;
  /** True if the nearest recordings have answered since it last missed. */
  isNearestReplayed?: boolean;
  /** The whole diagnosis, as the terminal gives it. */
  text: string;
}

/** `misses` */
export interface Misses {
  /** `other-run` is an earlier one, or one that is not in the history. */
  source: 'proxy' | 'last-run' | 'other-run';
  causes: MissCause[];
  /** The newest in the history, if any. Not for the source `proxy`. */
  lastRun?: RunRow;
  /** What cannot be read. With any, an empty `causes` proves nothing. */
  faults: string[];
}

export interface RunRow extends Figures {
  id: string;
  shortId: string;
  status: 'running' | 'passed' | 'failed' | 'aborted';
  startedAt: string;
  command: string;
  mode: Mode;
  branch?: string;
  commit?: string;
  exitCode?: number;
  counts: Record<Outcome, number>;
}

/** `runs`, newest first. `faults` name the documents that cannot be read. */
export interface RunList {
  runs: RunRow[];
  faults: string[];
}

export interface RunTest {
  name: string;
  /** Absent if the viewer has no recordings to show for it. */
  cassette?: string;
  verdict: TestVerdict;
  tries: number;
  counts: Record<Outcome, number>;
  tokens: number;
  ms: number;
  /** Numbers of the run's causes. */
  causes: number[];
  errors: string[];
}

/** `run?id`, where the id may be `latest`. `results` that did not pass come first. */
export interface RunDetail extends RunRow {
  results: RunTest[];
  causes: {
    id: string;
    number: number;
    count: number;
    cassette: string;
    target: string;
    changes: MissChange[];
    text: string;
  }[];
  gates: GateRecord[];
  /** Without those that the gates show. */
  errors: string[];
  unrecorded: string[];
}

/** `trend` */
export interface Trend {
  /** The runs that ended, oldest first. */
  points: RunRow[];
  /** `results` are oldest first, with each retry. */
  flapping: { test: string; command?: string; results: TestVerdict[]; flips: number; passedOnRetry: boolean }[];
}

/** `diff?before=CASSETTE&after=CASSETTE`. Conversations that are the same are left out. `names` gives every cassette's. */
export interface Compared {
  summary: string;
  /** `before` and `after` are the files. */
  threads: {
    verdict: string;
    title: string;
    before?: string;
    after?: string;
    notes: string[];
    changes: MissChange[];
  }[];
}
