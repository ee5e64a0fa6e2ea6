import { RepriseError } from '../../../core/error.js';
import type { Request } from '../../../core/exchange.js';
import { isObject } from '../../../core/json.js';
import { APIS, apiOfDialect } from '../../../dialects/apis.js';
import { dialectOf } from '../../../dialects/choose.js';
import { ROUTES } from '../../../upstream/routes.js';

/** Names such as `llama3:8b` hold colons, so only a route's name counts as a route. `ownRoutes` are the user's. */
export function splitTarget(target: string, ownRoutes: readonly string[] = []): { route?: string; model: string } {
  const [first = '', rest] = target.split(/:(.*)/s);
  const hasRoute = rest !== undefined && (ROUTES.has(first) || ownRoutes.includes(first));
  const model = (hasRoute ? rest : target).trim();
  if (!model) throw new RepriseError('bad_usage', `"${target}" names no model. Write MODEL or ROUTE:MODEL.`);
  return hasRoute ? { route: first, model } : { model };
}

function moved(request: Request, route: string, target: string): Request {
  const dialect = dialectOf(request);
  const { name } = dialect;
  const portable = apiOfDialect(dialect)?.portable;
  // A route of the user's is taken to speak whatever it is sent.
  const base = ROUTES.has(route) ? ROUTES.get(route)?.bases?.[portable?.baseOf ?? name] : portable?.usualBase;
  const endpoint = portable?.endpoint.exec(request.path)?.[0];
  if (base === undefined || !endpoint) {
    throw new RepriseError(
      'bad_usage',
      `A request to /${request.route}${request.path} cannot go to "${route}": it is in the ${name} dialect, which that route does not speak in this form, and Reprise does not translate. ` +
        `If "${target}" is the name of a model, write ${request.route}:${target}.`,
    );
  }
  const query = portable?.keepsQuery ? request.query : '';
  const headers = Object.entries(request.headers).filter(([header]) => /^(?:anthropic|openai|ai)-/.test(header));
  return { ...request, route, path: base + endpoint, query, headers: Object.fromEntries(headers) };
}

/** The same request for another model, given as `MODEL` or `ROUTE:MODEL`. `ownRoutes` are the user's routes. */
export function retarget(request: Request, target: string, ownRoutes: readonly string[] = []): Request {
  const { route = request.route, model } = splitTarget(target, [request.route, ...ownRoutes]);
  const next = route === request.route ? request : moved(request, route, target);
  if (next.form !== 'json' || !isObject(next.body))
    throw new RepriseError('bad_usage', `The request to /${request.route}${request.path} names no model to replace.`);
  const [header] = apiOfDialect(dialectOf(next))?.modelHeaders ?? [];
  if (header) return { ...next, headers: { ...next.headers, [header]: model } };
  const inPath = APIS.findLast(({ modelInPath }) => modelInPath?.test(next.path))?.modelInPath;
  const spelled = encodeURIComponent(model.replace(/^models\//, '')).replaceAll('%40', '@');
  return {
    ...next,
    path: inPath ? next.path.replace(inPath, spelled) : next.path,
    body: !inPath || 'model' in next.body ? { ...next.body, model } : next.body,
  };
}
