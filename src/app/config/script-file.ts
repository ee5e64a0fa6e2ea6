import path from 'node:path';
import { shown } from '../../core/files.js';
import { CheckedScript } from '../../script/script.js';
import { readDocument } from './document.js';
import type { Config } from './resolve.js';

export function readScript({ script, cwd }: Pick<Config, 'script' | 'cwd'>): CheckedScript | undefined {
  if (typeof script !== 'string') return script && new CheckedScript(script, 'the script');
  const file = path.resolve(cwd, script);
  return new CheckedScript(readDocument(file, 'script'), `the script ${shown(file)}`);
}
