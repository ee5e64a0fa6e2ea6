import { MCP, type Recording } from '../core/exchange.js';
import { totalOf } from '../core/step.js';
import { sumOf } from '../core/sum.js';
import type { Summary } from '../core/viewer-api.js';
import { modelOf } from '../dialects/conversation.js';

/** What some trajectories hold, in figures. */
export function summaryOf(files: readonly { recordings: readonly Recording[]; damage?: Error }[]): Summary {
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
