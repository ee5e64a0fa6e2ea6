// What is known about a request that no recording answers. `diagnose/` works it out, and a take keeps it for the report.
import type { Edit } from '../core/edit.js';
import type { Folders } from '../core/exchange.js';
import type { Json } from '../core/json.js';
import type { Rule } from '../match/rules.js';
import type { TextRole } from '../match/slots.js';
import type { Path } from '../wire/json-literals.js';

/** `setup` is a system prompt or a tool definition. */
export type Topic = 'setup' | 'result' | 'message' | 'setting';

/**
 * What turns a recorded value into the present one. `path` starts at the request, a body is in plain form, and `edits`
 * are at shape offsets.
 */
export type Patch =
  | { op: 'set' | 'insert'; path: Path; value: Json }
  | { op: 'remove'; path: Path }
  | { op: 'reorder'; path: Path; keys: string[] }
  | { op: 'reword'; path: Path; reading: TextRole; edits: Edit[] };

export interface PlaceChange {
  place: string;
  topic: Topic;
  tool?: string;
  recorded?: string;
  present?: string;
}

/** What `reprise accept` needs to bring a recording in line. */
export interface Repair {
  cassette: string;
  file: string;
  key: string;
  /** The recording's fingerprint, to notice that it has changed since. */
  exact: string;
  patches: Patch[];
  folders: Folders;
  /** True if a bare `serve` had replayed the recording, perhaps in a test run before the change. */
  wasReplayed: boolean;
  /** True if the cassette is named after the test that missed, so that no other test relies on it. */
  isOwn?: boolean;
  /** The test's own rules, under which `exact` holds. */
  rules?: readonly Rule[];
}

/** Why a recording may not answer, or a request may not go live, in the state that the server is in. */
export interface Obstacle {
  why: string;
  /** An MCP tool, as `SERVER/TOOL`, that would not stand in the way if it were marked read-only. */
  unmarkedTool?: string;
}

/** Enough of a missed request to tell later whether a recording has come for it. */
export interface MissedRequest {
  /** The cassette's folder, and the test's own rules. */
  folder: string;
  rules?: readonly Rule[];
  shape: string;
  /** The keys of the recordings that had this shape already, and did not answer. */
  alike: string[];
  /** True if the nearest recording has answered since, as when the change was undone. Only the proxy itself knows. */
  isNearestReplayed?(): boolean;
}

export interface Miss {
  request?: MissedRequest;
  /** True for an MCP call that could not go live after the turn of a fork. */
  isPastFork?: boolean;
  cassette: string;
  target: string;
  reason: 'no-cassette' | 'unknown' | 'used-up' | 'further' | 'changed' | 'crossed' | 'state';
  /** For `state` and `crossed`: why the recording is not for the server or the conversation as it is now. */
  detail?: string;
  /** An MCP tool, as `SERVER/TOOL`, that would not stand in the way if it were marked read-only. */
  unmarkedTool?: string;
  /** Why `auto` cannot record it, so that it takes `record`. */
  obstacle?: string;
  /** True if there is a script, none of whose rules applied. */
  hasScript?: boolean;
  /** Equal for misses that one change explains. */
  signature: string;
  /** Where the cassette is, or would be. */
  folder: string;
  /** `key` is the recording's, as `FOLDER/FILE#ID`. */
  nearest?: { file: string; key?: string; turn: number; repeats?: number };
  /** The first few differences. */
  changes: PlaceChange[];
  changeCount: number;
  /** True if only system prompts and tool definitions differ. */
  isSetupOnly?: boolean;
  /** `likely` if the next run would differ again, and `possible` if only `reprise learn` can tell. */
  noise?: 'likely' | 'possible';
  damage: string[];
  repair?: Repair;
  /** True if, by now, there is a sign that the recording is another conversation's. */
  isRefuted?(): boolean;
}
