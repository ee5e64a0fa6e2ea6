import { clip, shellWords } from '../../core/text.js';

/** The `reprise run` command that records. `flags` are as the user typed them. */
export function recordCommand(flags: string[], command: string[], redact: (text: string) => string): string {
  const isDropped = (word = ''): boolean => /^--(?:mode|route-mode|report)(?:=|$)/.test(word);
  const kept = flags.flatMap((word, index) => {
    const before = flags[index - 1] ?? '';
    if (word === '--' || isDropped(word) || (isDropped(before) && !before.includes('='))) return [];
    return before === '--token' ? ['…'] : [word.replace(/^(--token=).*/s, '$1…')];
  });
  const spell = (words: string[]): string => shellWords(words.map(redact));
  return `reprise run ${spell(['--mode', 'auto', ...kept])} -- ${clip(spell(command), 120)}`;
}
