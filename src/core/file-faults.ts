const STRAY_MARKUP = {
  'git merge-conflict markers': /^(?:<{7}|={7}|>{7})(?: |\r?$)/m,
  'a Markdown code fence': /^```/m,
};

/** Throws for an empty file or a Git LFS pointer, both of which YAML would parse without complaint. */
export function checkContent(text: string): void {
  if (text.startsWith('version https://git-lfs')) throw new Error('it is a Git LFS pointer (run git lfs pull)');
  if (!/\S/.test(text)) throw new Error('it is empty');
}

export const hasConflictMarkers = (text: string): boolean =>
  [/^<{7} /m, /^={7}\r?$/m, /^>{7} /m].every((marker) => marker.test(text));

/** Names merge-conflict markers or a code fence in a file, which a parser would only report as bad syntax. */
export function strayMarkupIn(text: string): string | undefined {
  for (const [name, pattern] of Object.entries(STRAY_MARKUP)) {
    const index = text.search(pattern);
    if (index >= 0) return `it has ${name} at line ${text.slice(0, index).split('\n').length}`;
  }
  return undefined;
}
