// A view and all that it shows are in the address, so that any of them can be linked to.
import { useEffect, useState } from 'preact/hooks';

export type Params = Record<string, string | undefined>;
export type LinkQuery = Record<string, string | number | undefined>;

export interface PageRoute {
  view: string;
  params: Params;
}

export function withQuery(path: string, query: LinkQuery = {}): string {
  const pairs = Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]));
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

export const link = (view: string, query?: LinkQuery): string => withQuery(`#/${view}`, query);

function present(): PageRoute {
  const [, view, query] = /^#?\/?([^?]*)(.*)$/s.exec(location.hash) ?? [];
  return { view: view || 'cassettes', params: Object.fromEntries(new URLSearchParams(query)) };
}

export function useRoute(): PageRoute {
  const [route, setRoute] = useState(present);
  useEffect(() => {
    const follow = (): void => setRoute(present());
    follow();
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return route;
}
