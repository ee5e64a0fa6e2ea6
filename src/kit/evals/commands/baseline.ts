import { json } from 'node:stream/consumers';
import { printJson } from '../../../app/terminal/output.js';
import { messageOf, RepriseError } from '../../../core/error.js';
import { expectationText } from '../../../testing/expected.js';
import type { Trajectory } from '../../../trajectory/trajectory.js';
import { type BaselineOptions, baselineMatches } from '../answers/baseline.js';

interface BaselineRequest {
  url: string;
  trajectory: Trajectory;
  file: string;
  options: BaselineOptions;
}

/** `toMatchBaseline` for the pytest plugin. The file is the test's, so the proxy, which may be remote, cannot do this. */
export async function baseline(): Promise<number> {
  try {
    const { url, trajectory, file, options } = (await json(process.stdin)) as BaselineRequest;
    const checked = await baselineMatches({ url, trajectory: async () => trajectory }, file, options);
    printJson({ pass: checked.pass, message: expectationText(checked, false) });
    return 0;
  } catch (error) {
    throw error instanceof RepriseError ? error : new RepriseError('bad_usage', messageOf(error));
  }
}
