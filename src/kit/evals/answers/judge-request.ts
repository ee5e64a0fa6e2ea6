import { RepriseError } from '../../../core/error.js';
import type { JudgeQuestion, JudgeRequestWriter } from '../../../dialects/api.js';
import { apiOfRoute } from '../../../dialects/apis.js';
import { ROUTES } from '../../../upstream/routes.js';

type Prompt = Pick<JudgeQuestion, 'model' | 'system' | 'user' | 'schema'> & { temperature?: number };

/** The request for structured output in the route's own API. */
export async function requestFor(
  route: string,
  { temperature, ...prompt }: Prompt,
): Promise<ReturnType<JudgeRequestWriter>> {
  const { judge, dialect } = apiOfRoute(route);
  if (!judge) throw new RepriseError('bad_config', `Reprise cannot ask a judge in the ${dialect.name} dialect.`);
  const { judgeRequest } = await judge.load();
  return judgeRequest({
    ...prompt,
    route,
    base: ROUTES.get(route)?.bases?.[dialect.name],
    schemaName: 'verdict',
    sampling: temperature === undefined ? {} : { temperature },
  });
}
