import { useEffect, useState } from 'preact/hooks';
import type { Hit, SearchResults } from '../../api.js';
import { type Asked, get } from '../api.js';
import { count, plural } from '../format.js';
import { LongList } from '../parts/long-list.js';
import { Empty, Heading, Loaded } from '../parts/page.js';
import { link, type PageRoute, withQuery } from '../route.js';

const MOST_HITS = 1000;
const TYPING_PAUSE_MS = 120;

/** Hits so far. The server searches some files at a time. */
function useSearch(q: string): Asked<SearchResults> {
  const [state, setState] = useState<Asked<SearchResults> & { q?: string }>({});
  useEffect(() => {
    if (!q) return;
    const stop = new AbortController();
    const search = async (soFar?: SearchResults): Promise<void> => {
      const found = await get<SearchResults>(withQuery('search', { q, from: soFar?.next }), stop.signal);
      const data = { ...found, hits: [...(soFar?.hits ?? []), ...found.hits] };
      setState({ q, data });
      if (data.next !== undefined && data.hits.length < MOST_HITS) await search(data);
    };
    const fail = (error: Error): void => {
      if (!stop.signal.aborted) setState({ q, error: error.message });
    };
    const timer = setTimeout(() => search().catch(fail), TYPING_PAUSE_MS);
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [q]);
  return state.q === q ? state : {};
}

function progressOf({ hits, next, searched, total }: SearchResults): string {
  const names = hits.filter((hit) => hit.in === 'name').length;
  const turns = plural(hits.length - names, 'turn');
  const found = names ? `${plural(names, 'name')} and ${turns}` : turns;
  if (next === undefined) return `Found in ${found}. Searched ${plural(total, 'file')}.`;
  const progress = `Found in ${found} so far, in ${count(searched)} of ${plural(total, 'file')}.`;
  return hits.length >= MOST_HITS ? `${progress} Type more to narrow them.` : progress;
}

const linkTo = ({ cassette, file, id }: Hit, q: string): string =>
  link('conversation', { cassette, file, id, found: id && q });

export function Search({ params }: PageRoute) {
  const q = params.q?.trim() ?? '';
  const found = useSearch(q);
  const first = found.data?.hits[0];
  // Enter may come before the first hit does. Going back must not open it again.
  useEffect(() => {
    if (!params.open || !first) return;
    history.replaceState(null, '', link('search', { q }));
    document.querySelector<HTMLElement>('#search')?.blur();
    location.assign(linkTo(first, q));
  }, [params.open, first, q]);
  if (!q) {
    return (
      <Empty title="Search all recordings">
        <p>Type a part of a cassette's name, a prompt, an answer, a tool call, a model or an error.</p>
      </Empty>
    );
  }
  return (
    <>
      <Heading title={`Search for “${q}”`}>{found.data && progressOf(found.data)}</Heading>
      <Loaded from={found}>
        {({ hits, next }) =>
          hits.length ? (
            <div class="card list hits">
              <LongList items={hits}>
                {(hit, at) => (
                  <a key={at} class="row" href={linkTo(hit, q)} data-item>
                    <b>{hit.cassette}</b>
                    <span>
                      {hit.before}
                      <mark>{hit.match}</mark>
                      {hit.after}
                    </span>
                  </a>
                )}
              </LongList>
            </div>
          ) : (
            next === undefined && (
              <Empty title="Nothing matches">
                <p>Search looks for these exact words, in any case. Try fewer.</p>
              </Empty>
            )
          )
        }
      </Loaded>
    </>
  );
}
