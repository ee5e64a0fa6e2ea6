import type { Mode } from './exchange.js';

export interface ModeRow {
  replays: boolean;
  goesLive: boolean;
  saves: boolean;
}

export const MODE_TABLE: Record<Mode, ModeRow> = {
  replay: { replays: true, goesLive: false, saves: false },
  auto: { replays: true, goesLive: true, saves: true },
  record: { replays: false, goesLive: true, saves: true },
  passthrough: { replays: false, goesLive: true, saves: false },
};
