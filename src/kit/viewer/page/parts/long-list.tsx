// A list is cut into blocks, and only those near the screen are in the document. The others are gaps of their height.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Page } from '../../api.js';
import { useApi } from '../api.js';
import type { LinkQuery } from '../route.js';
import { Faults } from './page.js';

const ROW_HEIGHT = 44;
export const PAGE_SIZE = 50;

function Block({ guess, isKept, children }: { guess: number; isKept: boolean; children: () => ComponentChildren }) {
  const element = useRef<HTMLDivElement>(null);
  const height = useRef<number | undefined>(undefined);
  const [isNear, setNear] = useState(false);
  useLayoutEffect(() => {
    const block = element.current;
    if (!block) return;
    const observer = new IntersectionObserver(
      (entries) => {
        if (block.firstChild) height.current = block.getBoundingClientRect().height;
        // What the reader has opened or is in must not be lost.
        const isInUse = block.matches(':focus-within, :has([open])');
        setNear(isInUse || Boolean(entries.at(-1)?.isIntersecting));
      },
      { root: block.closest('dialog'), rootMargin: '1200px 0px' },
    );
    observer.observe(block);
    return () => observer.disconnect();
  }, []);
  const isShown = isNear || isKept;
  return (
    <div ref={element} class="block" style={{ height: isShown ? '' : `${height.current ?? guess}px` }}>
      {isShown && children()}
    </div>
  );
}

interface ListLayout {
  /** Rows in a block, and about how high each is. */
  size?: number;
  height?: number;
  /** A row that must be in the document, to be scrolled to. */
  keep?: number;
}

function Blocks(props: ListLayout & { total: number; children: (from: number, to: number) => ComponentChildren }) {
  const { total, size = PAGE_SIZE, height = ROW_HEIGHT, keep = 0, children } = props;
  const starts = Array.from({ length: Math.ceil(total / size) }, (_, at) => at * size);
  return (
    <div>
      {starts.map((from) => {
        const to = Math.min(from + size, total);
        return (
          <Block key={from} guess={(to - from) * height} isKept={keep >= from - size && keep < to + size}>
            {() => children(from, to)}
          </Block>
        );
      })}
    </div>
  );
}

type RenderRow<T> = (item: T, at: number) => ComponentChildren;

export function LongList<T>({ items, children, ...shape }: ListLayout & { items: T[]; children: RenderRow<T> }) {
  return (
    <Blocks total={items.length} {...shape}>
      {(from, to) => items.slice(from, to).map((item, at) => children(item, from + at))}
    </Blocks>
  );
}

interface ListSource<T> {
  endpoint: string;
  query?: LinkQuery;
  children: RenderRow<T>;
}

function Stretch<T>({ endpoint, query, from, to, children }: ListSource<T> & { from: number; to: number }) {
  const { data, error } = useApi<Page<T>>(endpoint, { ...query, offset: from, limit: to - from });
  return (
    <div class={data || error ? undefined : 'awaited'} style={{ minHeight: `${(to - from) * ROW_HEIGHT}px` }}>
      {error ? <Faults list={[error]} /> : data?.items.map((item, at) => children(item, from + at))}
    </div>
  );
}

/** A list whose blocks are fetched as they come near. `first` is the first `PAGE_SIZE` rows. */
export function PagedList<T>({ first, ...source }: ListSource<T> & { first: Page<T> }) {
  return (
    <Blocks total={first.total}>
      {(from, to) => (from ? <Stretch {...source} from={from} to={to} /> : first.items.map(source.children))}
    </Blocks>
  );
}
