import path from 'node:path';
import { CheckedScript } from '../script/script.js';
import { shown } from '../store/trajectory-file.js';
import { readDocument } from './document.js';
import type { Config } from './resolve.js';

export function readScript({ script, cwd }: Pick<Config, 'script' | 'cwd'>): CheckedScript | undefined {
  if (typeof script !== 'string') return script && new CheckedScript(script, 'the script');
  const file = path.resolve(cwd, script);
  return new CheckedScript(readDocument(file, 'script'), `the script ${shown(file)}`);
}
