/** Reads `ROUTE:MODEL`, where the route must be given. A model's own name may hold more colons. */
export function routedModel(text: string): { route: string; model: string } | undefined {
  const [, route, model] = /^([\w-]+):(\S+)$/.exec(text) ?? [];
  return route && model ? { route, model } : undefined;
}
