import path from 'node:path';
import { readDocument } from '../../../app/config/document.js';
import { shown } from '../../../core/files.js';
import { validated } from '../../../core/validate.js';
import { isRubricFile, type Rubric } from './rubric.js';
import { builtInRubric } from './rubrics.js';

/** A built-in rubric by its name, or else a JSON or YAML file. */
export function readRubric(nameOrFile: string, cwd: string): Rubric {
  if (!isRubricFile(nameOrFile)) return builtInRubric(nameOrFile);
  const file = path.resolve(cwd, nameOrFile);
  return validated('rubric', readDocument(file, 'rubric'), `the rubric ${shown(file)}`);
}
