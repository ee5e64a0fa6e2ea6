import path from 'node:path';
import { tell } from '../../../app/terminal/output.js';
import { fenced } from '../../../core/markdown.js';
import { type JunitCase, junitReport } from '../../../history/junit.js';
import { type ReportFormats, writeReports } from '../../../history/report-files.js';
import type { CaseOutcome, EvalOutcome } from '../eval/outcome.js';
import { MARKS, rateText } from './eval-text.js';

/** An eval's result, as all its outputs show it. */
export interface EvalResult extends Pick<EvalOutcome, 'status' | 'failures'> {
  cases?: CaseOutcome[];
}

const ENDINGS = { passed: undefined, failed: 'failure', incomplete: 'error' } as const;

export const verdictLine = ({ status, failures }: EvalResult): string =>
  `${MARKS[status]} reprise eval: ${[status, ...failures].join(': ')}`;

/** A case is red only if the gate is, so that the file has the same verdict. */
function junitCase(each: CaseOutcome, { status }: EvalResult): JunitCase {
  const { name, kind, verdict, reasons, errors } = each;
  const counts = kind === 'regression' && status === 'failed';
  const ending = { passed: undefined, compared: undefined, failed: counts ? 'failure' : 'skipped', undecided: 'error' };
  const reason = (verdict === 'undecided' ? [...errors, 'Not all of its trials were run.'] : reasons).join('\n\n');
  return { classname: kind, name, ending: ending[verdict] as JunitCase['ending'], reason, output: rateText(each) };
}

function formatsOf(result: EvalResult, details: string, start: number): ReportFormats {
  const { status, cases = [] } = result;
  const verdict = verdictLine(result);
  const gate = { classname: 'reprise', name: 'eval', ending: ENDINGS[status], reason: verdict, output: details };
  const times = { startedAt: new Date(start).toISOString(), ms: Date.now() - start };
  return {
    json: result,
    junit: () => junitReport([...cases.map((each) => junitCase(each, result)), gate], times),
    markdown: () => `## ${MARKS[status]} Reprise eval: ${status}\n\n${fenced(`${details}\n\n${verdict}`.trim())}\n`,
  };
}

/** Writes the files of `--report`. Returns the result, which has failed if one of them could not be written. */
export function reportEval<T extends EvalResult>(result: T, details: string, start: number, files: string[] = []): T {
  const after = (faults: string[]): T =>
    faults.length ? { ...result, status: 'failed', failures: [...result.failures, 'a report is missing'] } : result;
  const faults = writeReports(
    files.map((file) => path.resolve(file)),
    (sofar) => formatsOf(after(sofar), details, start),
  );
  for (const fault of faults) tell(`reprise: ${fault} [save_failed]`);
  return after(faults);
}
