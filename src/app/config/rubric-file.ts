import path from 'node:path';
import { shown } from '../../core/files.js';
import { validated } from '../../core/validate.js';
import type { Rubric } from '../../kit/evals/answers/rubric.js';
import { builtInRubric, isRubricFile } from '../../kit/evals/answers/rubrics.js';
import { readDocument } from './document.js';

/** A built-in rubric by its name, or else a JSON or YAML file. */
export function readRubric(nameOrFile: string, cwd: string): Rubric {
  if (!isRubricFile(nameOrFile)) return builtInRubric(nameOrFile);
  const file = path.resolve(cwd, nameOrFile);
  return validated('rubric', readDocument(file, 'rubric'), `the rubric ${shown(file)}`);
}
