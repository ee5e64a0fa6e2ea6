import type { ModeRow } from '../core/mode-table.js';
import type { Match } from './cursors.js';
import type { Obstacle } from './miss.js';

/** What a transport knows about one request or message. Each part is asked only if it is needed, and uses nothing up. */
export interface DecisionInput<ScriptAnswer> {
  mode: ModeRow;
  script?(): ScriptAnswer | undefined;
  /** The recording that would answer, by the transport's own rule of order. */
  find(): Match | undefined;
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

/** Who answers: a script, a recording, the upstream or nobody. Every HTTP request, MCP message and socket message comes here. */
export function decide<ScriptAnswer = never>(input: DecisionInput<ScriptAnswer>): Decision<ScriptAnswer> {
  const answer = input.script?.();
  if (answer !== undefined) return { kind: 'script', answer };

  const { replays, goesLive } = input.mode;
  const match = replays ? input.find() : undefined;
  if (match && !(goesLive && input.isStale?.(match))) return { kind: 'replay', match };

  const obstacle = input.obstacle?.();
  if (goesLive && !obstacle) return { kind: 'live', stale: match };
  return match ? { kind: 'replay', match } : { kind: 'miss', obstacle };
}
