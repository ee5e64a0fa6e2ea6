import type { ModeRow } from '../core/mode-table.js';
import type { Match } from './cursors.js';
import type { ForkStage } from './fork.js';
import type { Obstacle } from './miss.js';

/** What a transport knows about one request or message. Each part is asked only if it is needed, and uses nothing up. */
export interface DecisionInput<ScriptAnswer> {
  mode: ModeRow;
  script?(): ScriptAnswer | undefined;
  /** The recording that would answer, by the transport's own rule of order. */
  find(): Match | undefined;
  /** In a forked take: where the request stands, given the recording that would answer. */
  forkStage?(match?: Match): ForkStage | undefined;
  /** The answer that the user has given for the turn of the fork. */
  forkAnswer?(): ScriptAnswer | undefined;
  /** True if the recording should give way to a live call, as one past `--max-age` does. */
  isStale?(match: Match): boolean;
  /** Why the upstream is not in the state that the client believes, so that nothing may be sent there. */
  obstacle?(): Obstacle | undefined;
}

export type Decision<ScriptAnswer> =
  | { kind: 'script'; answer: ScriptAnswer }
  | { kind: 'replay'; match: Match }
  | { kind: 'live'; stale?: Match }
  | { kind: 'miss'; obstacle?: Obstacle };

const BEFORE_FORK: Obstacle = { why: 'the run has not reached the turn of the fork' };

/** Who answers: a script, a recording, the upstream or nobody. Every HTTP request, MCP message and socket message comes here. */
export function decide<ScriptAnswer = never>(input: DecisionInput<ScriptAnswer>): Decision<ScriptAnswer> {
  const answer = input.script?.();
  if (answer !== undefined) return { kind: 'script', answer };

  const { replays, goesLive } = input.mode;
  const match = replays ? input.find() : undefined;
  const stage = replays ? input.forkStage?.(match) : undefined;
  if (stage === 'before') return match ? { kind: 'replay', match } : { kind: 'miss', obstacle: BEFORE_FORK };
  const given = stage === 'at' ? input.forkAnswer?.() : undefined;
  if (given !== undefined) return { kind: 'script', answer: given };
  if (match && !(goesLive && (stage || input.isStale?.(match)))) return { kind: 'replay', match };

  const obstacle = input.obstacle?.();
  // A fork's calls are saved beside the recordings, and replace none.
  if (goesLive && !obstacle) return { kind: 'live', stale: stage ? undefined : match };
  return match ? { kind: 'replay', match } : { kind: 'miss', obstacle };
}
