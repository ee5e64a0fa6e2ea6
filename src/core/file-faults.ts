const LEFTOVERS = {
  'git merge-conflict markers': /^(?:<{7}|={7}|>{7})(?: |\r?$)/m,
  'a Markdown code fence': /^```/m,
};

/** Throws for a file that has no content of its own. YAML would read it without complaint. */
export function checkContent(text: string): void {
  if (text.startsWith('version https://git-lfs')) throw new Error('it is a Git LFS pointer (run git lfs pull)');
  if (!/\S/.test(text)) throw new Error('it is empty');
}

/** Why a file does not parse, where a parser would only call it bad syntax. */
export function leftoverIn(text: string): string | undefined {
  for (const [name, pattern] of Object.entries(LEFTOVERS)) {
    const index = text.search(pattern);
    if (index >= 0) return `it has ${name} at line ${text.slice(0, index).split('\n').length}`;
  }
  return undefined;
}
