import { json } from 'node:stream/consumers';
import { messageOf, RepriseError } from '../core/error.js';
import { type BaselineOptions, baselineMatches } from '../kit/evals/answers/baseline.js';
import { expectationText } from '../testing/expected.js';
import type { Trajectory } from '../trajectory/trajectory.js';
import { printJson } from './output.js';

interface Check {
  url: string;
  trajectory: Trajectory;
  file: string;
  options: BaselineOptions;
}

/** `toMatchBaseline` for the pytest plugin. The file is the test's, so the proxy, which may be remote, cannot do this. */
export async function baseline(): Promise<number> {
  try {
    const { url, trajectory, file, options } = (await json(process.stdin)) as Check;
    const checked = await baselineMatches({ url, trajectory: async () => trajectory }, file, options);
    printJson({ pass: checked.pass, message: expectationText(checked, false) });
    return 0;
  } catch (error) {
    throw error instanceof RepriseError ? error : new RepriseError('bad_usage', messageOf(error));
  }
}
