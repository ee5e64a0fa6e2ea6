import { processWide } from '../../core/process-wide.js';
import { enclosingTake } from '../../core/take-marker.js';

/** Gives the URL of a take, or undefined if there is none. */
export type TakeFinder = () => string | undefined;

const fixtures = processWide<{ find?: TakeFinder }>('fixtures', () => ({}));

export function shareTakeFinder(find: TakeFinder): void {
  fixtures.find = find;
}

/** The running test's take, or else the run's. */
export const currentTake: TakeFinder = () => fixtures.find?.() ?? enclosingTake(process.env);
