import type { World } from '../core/exchange.js';
import { MODE_TABLE } from '../core/mode-table.js';
import type { Take } from './take.js';

/**
 * The time to which a test sets its fake clock: the one that its latest recording was made under, or else the start of
 * the take. What the take records from now on keeps that time, so it outlives the recordings that it came from.
 */
export function recordedAt(take: Take): number {
  take.clock ??= (MODE_TABLE[take.options.mode].replays ? clockOfCassette(take) : undefined) ?? take.start;
  return take.clock;
}

function clockOfCassette({ index, former }: Take): number | undefined {
  index.distrust();
  index.loadAll();
  const own: World[] = index.entries().map(({ world }) => world);
  const worlds = own.length ? own : (former?.likelyWorlds() ?? []);
  worlds.sort((a, b) => b.now - a.now);
  return worlds.find(({ clock }) => clock)?.clock ?? worlds[0]?.takeStart;
}
