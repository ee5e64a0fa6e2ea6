import { MCP, type Recording } from '../core/exchange.js';
import { totalOf } from '../core/step.js';
import { sumOf } from '../core/sum.js';
import { modelOf } from '../dialects/conversation.js';

/** A row of `reprise ls`. */
export interface CassetteSummary {
  trajectories: number;
  exchanges: number;
  accepted: number;
  imported: number;
  tokens: number;
  models: string[];
  /** MCP servers. */
  servers: string[];
  recordedAt?: string;
  /** What is wrong with each file that cannot be read. */
  damaged: string[];
}

/** What some trajectories hold, in figures. */
export function summaryOf(files: readonly { recordings: readonly Recording[]; damage?: Error }[]): CassetteSummary {
  const recordings = files.flatMap((file) => file.recordings);
  const newest = recordings.reduce((time, { world }) => Math.max(time, world.now), 0);
  return {
    trajectories: files.length,
    exchanges: recordings.length,
    accepted: recordings.filter(({ acceptedAt }) => acceptedAt).length,
    imported: recordings.filter(({ imported }) => imported).length,
    tokens: sumOf(recordings, ({ tokens }) => totalOf(tokens)),
    models: [...new Set(recordings.flatMap(({ request }) => modelOf(request) ?? []))],
    servers: [...new Set(recordings.flatMap(({ request }) => (request.method === MCP ? request.route : [])))],
    recordedAt: newest ? new Date(newest).toISOString() : undefined,
    damaged: files.flatMap(({ damage }) => damage?.message ?? []),
  };
}
