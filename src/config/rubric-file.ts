import { existsSync } from 'node:fs';
import path from 'node:path';
import { RepriseError } from '../core/error.js';
import { checkedRubric, type Rubric } from '../evaluate/rubric.js';
import { BUILT_IN_RUBRICS } from '../evaluate/rubrics.js';
import { shown } from '../store/trajectory-file.js';
import { readDocument } from './document.js';

/** A built-in rubric by its name, or else a JSON or YAML file. */
export function readRubric(nameOrFile: string, cwd: string): Rubric {
  const builtIn = BUILT_IN_RUBRICS.get(nameOrFile);
  if (builtIn) return builtIn;
  const file = path.resolve(cwd, nameOrFile);
  if (!/[./\\]/.test(nameOrFile) && !existsSync(file)) {
    const names = [...BUILT_IN_RUBRICS.keys()].join(', ');
    throw new RepriseError('bad_config', `There is no rubric "${nameOrFile}". Name a file, or one of ${names}.`);
  }
  return checkedRubric(readDocument(file, 'rubric'), `the rubric ${shown(file)}`);
}
