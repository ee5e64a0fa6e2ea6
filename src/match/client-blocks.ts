import { eachMatch, patternSpans, type Span } from '../core/edit.js';
import type { Folders } from '../core/exchange.js';
import { normalPath } from './paths.js';
import { PROFILES } from './profiles.js';
import type { Claims } from './slots.js';

/** A pattern that is anchored at the start fails sooner than a search for the marker does. */
const MARKED = PROFILES.map((profile) => ({
  profile,
  opensText: profile.block.source[0] === '^' && !profile.block.multiline,
}));

/** Applies the client profiles to a text: claims what they ignore or bind, and adds the folders that they name. */
export function claimClientBlocks(claims: Claims, learned: Folders): void {
  const { text } = claims;
  for (const { profile, opensText } of MARKED) {
    profile.block.lastIndex = 0;
    if ((opensText && !profile.block.test(text)) || !text.includes(profile.marker)) continue;
    const blocks: RegExpExecArray[] = [];
    eachMatch(profile.block, text, (block) => blocks.push(block));
    const spans = (pattern?: RegExp): Span[] => blocks.flatMap((block) => patternSpans(pattern, block[0], block.index));
    claims.claim('ignored', spans(profile.ignore));
    claims.claim('bound', spans(profile.bind));
    for (const kind of ['cwd', 'root', 'home', 'temp'] as const) {
      const folder = normalPath(profile[kind]?.exec(blocks[0]?.[0] ?? '')?.[1] ?? '').replace(/\/$/, '');
      if (/^(?:[A-Z]:)?\/./.test(folder) && folder.length < 1024) learned[kind] ??= [folder];
    }
  }
}
