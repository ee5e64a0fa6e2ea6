// What `reprise learn` has learnt lies beside the cassettes, to be reviewed and committed with them.
import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { makeFolder, shown } from '../../core/files.js';
import { validated } from '../../core/validate.js';
import { checkRules, type Rule } from '../../match/rules.js';
import { NOISE_FILE } from '../../store/cassette/name.js';
import { readDocument } from './document.js';

export const noiseFileIn = (dir: string): string => path.join(dir, NOISE_FILE);

export function readNoise(dir: string): Rule[] {
  const file = noiseFileIn(dir);
  if (!existsSync(file)) return [];
  const { rules } = validated<{ rules: Rule[] }>('noise', readDocument(file, 'noise file'), shown(file));
  checkRules(rules, shown(file));
  return rules;
}

/** One sorted line for each entry, so that two branches merge. */
export function writeNoise(dir: string, rules: readonly Rule[]): void {
  const lines = rules.map((rule) => `    ${JSON.stringify(rule, null, 1).replace(/\n ?/g, ' ')}`).sort();
  makeFolder(dir);
  writeFileSync(noiseFileIn(dir), `{\n  "rules": [\n${[...new Set(lines)].join(',\n')}\n  ]\n}\n`);
}
