import type { Position } from '../../core/exchange.js';
import { kindOfMessage } from '../../dialects/mcp.js';
import { mayWrite } from '../../match/call-effects.js';
import type { Side } from '../../match/comparison.js';
import type { Allows, Match } from '../../take/cursors.js';
import type { LivePolicy } from '../../take/live-policy.js';
import type { Attempt } from '../../take/recorder.js';
import type { Take } from '../../take/take.js';
import type { ClientMessage } from './client-message.js';
import type { McpServer } from './order/mcp-server.js';
import type { RecordedSide } from './recorded-side.js';

/**
 * Decides which old recording each live call of a connection replaces, and where it stands. Once `auto` has gone live,
 * calls that have a recording go live too. They replace nothing: they are saved beside it, on a branch that begins at
 * the call that sent the connection live.
 */
export class LiveAttempts {
  #branch?: string;

  constructor(
    private readonly take: Take,
    private readonly server: McpServer,
    private readonly recorded: RecordedSide,
    private readonly policy: LivePolicy,
    /** True in `record`, and once the connection has gone live to refresh a recording. */
    private replacesAll: boolean,
  ) {}

  /** The connection goes live although its call has a recording. */
  passOver(match: Match): void {
    if (this.policy.isOutdated(match, this.take)) this.replacesAll = true;
    else this.#branch = this.server.liveWrite;
  }

  /** Fills in `position`. `answers` is the recording whose question the client is answering. */
  begin(call: ClientMessage, asked: Side, position: Position, answers?: string): Attempt {
    const { take, server, recorded, policy } = this;
    const fits: Allows = answers
      ? ({ recording }) => recording.channel?.answers === answers
      : recorded.allowsFirst(asked);
    const allows: Allows = (entry) => (this.replacesAll || policy.isOutdated({ entry }, take)) && fits(entry);
    const attempt = take.recorder.begin(asked, true, undefined, allows);
    const { old } = attempt;
    attempt.channel = position;
    if (old) {
      recorded.bindFolders(old);
      recorded.passed(attempt.id);
      server.replacing.set(attempt.id, old.entry.recording);
      attempt.isForced ||= policy.isOutdated(old, take) || server.isOutOfTurn(old.entry);
    }
    const readOnly = server.isReadOnly(call.message);
    if (call.isOpen && !['setup', 'neutral'].includes(kindOfMessage(call.message)))
      recorded.order.begin(position, asked.print, mayWrite(call.message, readOnly) ? attempt.id : undefined);
    const branch = old ? old.entry.recording.channel?.branch : this.#branchFor(call, asked, attempt);
    if (branch) position.branch = branch;
    if (readOnly !== undefined) position.readOnly = readOnly;
    if (answers) position.answers = answers;
    return attempt;
  }

  /** Only a call that an earlier recording could be taken for needs to name its branch. */
  #branchFor(call: ClientMessage, asked: Side, { id }: Attempt): string | undefined {
    if (this.replacesAll || !call.isOpen) return undefined;
    const { cursors, recorder } = this.take;
    const rival = cursors.first(asked);
    const branch = rival && !recorder.own.has(rival.recording.id) ? this.#branch : undefined;
    // A probe that the server refuses is not saved.
    if (call.method !== 'server/discover') this.#branch ??= id;
    return branch;
  }
}
