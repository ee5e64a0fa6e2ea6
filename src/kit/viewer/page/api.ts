import { createContext } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { ApiError, Info } from '../api.js';
import { type LinkQuery, withQuery } from './route.js';

const RETRY_MS = 1000;

class Unreachable extends Error {}

export async function get<T>(path: string, signal: AbortSignal): Promise<T> {
  const reply = await fetch(`api/${path}`, { signal }).catch(() => {
    throw new Unreachable('Reprise does not answer. Waiting for it to come back…');
  });
  if (reply.ok) return reply.json();
  const body: Partial<ApiError> = await reply.json().catch(() => ({}));
  throw new Error(body.error?.message ?? `Reprise answered with status ${reply.status}.`);
}

export interface Asked<T> {
  data?: T;
  error?: string;
}

interface Refresh<T> {
  everyMs: number;
  /** True of an answer that will not change any more. With this, a refusal is final too. */
  isFinal?(data: T): boolean;
  /** By default it asks only while the page is in sight. */
  whileHidden?: boolean;
}

/** Never gives the answer to an earlier question. While Reprise is down, it keeps asking. */
export function useApi<T>(endpoint: string, query?: LinkQuery, refresh?: Refresh<T>): Asked<T> {
  const path = withQuery(endpoint, query);
  const [state, setState] = useState<Asked<T> & { path?: string }>({});
  useEffect(() => {
    const stop = new AbortController();
    let timer: number | undefined;
    const ask = async (isFirst: boolean): Promise<void> => {
      let waitMs = refresh?.everyMs ?? RETRY_MS;
      if (isFirst || refresh?.whileHidden || !document.hidden) {
        const { data, error } = await get<T>(path, stop.signal).then(
          (data) => ({ data, error: undefined }),
          (error: Error) => ({ data: undefined, error }),
        );
        if (stop.signal.aborted) return;
        setState({ data, error: error?.message, path });
        if (error instanceof Unreachable) waitMs = RETRY_MS;
        else if (!refresh || (refresh.isFinal && (!data || refresh.isFinal(data)))) return;
      }
      timer = window.setTimeout(() => ask(false), waitMs);
    };
    void ask(true);
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [path]);
  return state.path === path ? state : {};
}

/** What serves the page now. It may be stopped, or started again in another mode. */
export const ServerInfo = createContext<Asked<Info>>({});
