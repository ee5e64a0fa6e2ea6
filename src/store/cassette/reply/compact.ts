import type { Edit } from '../../../core/edit.js';
import type { Reply } from '../../../core/exchange.js';
import { WeakCache } from '../../../core/weak-cache.js';
import { runsOf } from './frame-runs.js';
import { NamedTexts, Names } from './named-texts.js';
import { addParts } from './parts.js';
import { type StoredFrames, withoutHoles } from './stored-frames.js';
import { valuesIn } from './values.js';

export interface CompactFrames extends Pick<StoredFrames, 'repeats' | 'frames'> {
  values: ReadonlyMap<string, string[]>;
  texts: ReadonlyMap<string, string>;
  cuts: ReadonlyMap<string, string>;
  escapes: string[];
  parts: ReadonlyMap<string, string>;
}

const NONE = new Map<string, never>();

/** Each frame as it is. This costs least, and a journal's draft can be continued frame by frame. */
export const plainFrames = ({ frames }: Pick<Reply, 'frames'>): CompactFrames => ({
  texts: NONE,
  cuts: NONE,
  escapes: [],
  values: NONE,
  parts: NONE,
  frames: frames.map(withoutHoles),
});

function templateOf(frame: string, holes: Edit[] = []): string {
  let [template, done] = ['', 0];
  for (const { start, end, text } of holes.sort((a, b) => a.start - b.start || a.end - b.end)) {
    template += withoutHoles(frame.slice(done, start)) + text;
    done = end;
  }
  return template + withoutHoles(frame.slice(done));
}

function compact(reply: Pick<Reply, 'framing' | 'frames'>): CompactFrames {
  if (reply.framing === 'base64') return plainFrames(reply);
  const runs = runsOf(reply);
  const names = new Names();
  const { texts, cuts, escapes, holes } = new NamedTexts(runs, names);
  const parts = new Map<string, string>();
  const values = valuesIn(runs, holes, parts, names);
  addParts(runs, holes, parts, names);
  const frames = runs.map((run) => templateOf(run.frame, holes.get(run)));
  const repeats = runs.length < reply.frames.length ? runs.map(({ times }) => times).join(' ') : undefined;
  return { texts, cuts, escapes: texts.size ? escapes : [], values, parts, repeats, frames };
}

/** A file is written again whenever a turn is added to it. */
const known = new WeakCache<string[], CompactFrames>();

export const compactFrames = (reply: Pick<Reply, 'framing' | 'frames'>): CompactFrames =>
  known.get(reply.frames, () => compact(reply));
