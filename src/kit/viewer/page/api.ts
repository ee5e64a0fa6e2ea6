import { useEffect, useState } from 'preact/hooks';
import type { ApiError } from '../api.js';
import { type LinkQuery, withQuery } from './route.js';

export async function get<T>(path: string, signal: AbortSignal): Promise<T> {
  const reply = await fetch(`api/${path}`, { signal }).catch(() => {
    throw new Error('Reprise does not answer. Start it again, then reload this page.');
  });
  if (reply.ok) return reply.json();
  const body: Partial<ApiError> = await reply.json().catch(() => ({}));
  throw new Error(body.error?.message ?? `Reprise answered with status ${reply.status}.`);
}

export interface Asked<T> {
  data?: T;
  error?: string;
}

/** Never gives the answer to an earlier question. With `everyMs`, it asks again while the page is in sight. */
export function useApi<T>(endpoint: string, query?: LinkQuery, everyMs?: number): Asked<T> {
  const path = withQuery(endpoint, query);
  const [state, setState] = useState<Asked<T> & { path?: string }>({});
  useEffect(() => {
    const stop = new AbortController();
    let timer: number | undefined;
    const ask = async (isFirst: boolean): Promise<void> => {
      if (isFirst || !document.hidden) {
        const asked = await get<T>(path, stop.signal).then(
          (data) => ({ data }),
          (error: Error) => ({ error: error.message }),
        );
        if (stop.signal.aborted) return;
        setState({ ...asked, path });
      }
      if (everyMs) timer = window.setTimeout(() => ask(false), everyMs);
    };
    void ask(true);
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [path, everyMs]);
  return state.path === path ? state : {};
}
