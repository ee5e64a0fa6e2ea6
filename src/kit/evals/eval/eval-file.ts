import { readDocument } from '../../../app/config/document.js';
import { RepriseError } from '../../../core/error.js';
import { validated } from '../../../core/validate.js';
import type { CaseKind } from '../../../history/evals.js';
import type { Assertion } from './assertions.js';

export interface EvalFileCase {
  name?: string;
  kind?: CaseKind;
  cassette?: string;
  turn?: number;
  command?: string[];
  diff?: boolean;
  rubric?: string;
  assert?: Assertion[];
}

/** As `schemas/evals.schema.json` describes it. */
export interface EvalFile {
  model?: string;
  trials?: number;
  pass?: number;
  minConversations?: number;
  baseline?: number;
  embeddings?: string;
  threshold?: number;
  judge?: string;
  cases: EvalFileCase[];
}

export function readEvalFile(name: string): EvalFile {
  const file = validated<EvalFile>('evals', readDocument(name, 'eval file'), name);
  const empty = file.cases.findIndex(({ cassette, command }) => !cassette && !command);
  if (empty >= 0) throw new RepriseError('bad_config', `In ${name}, cases[${empty}] needs a cassette or a command.`);
  return file;
}
