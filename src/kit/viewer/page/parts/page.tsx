// What every view is made of.

import type { ComponentChildren } from 'preact';
import type { Asked } from '../api.js';
import { count } from '../format.js';

interface Titled {
  title: string;
  children?: ComponentChildren;
}

export const Heading = ({ title, above, children }: Titled & { above?: ComponentChildren }) => (
  <div class="heading">
    {above && <p class="crumbs">{above}</p>}
    <h1>{title}</h1>
    <p class="facts">{children}</p>
  </div>
);

export const Empty = ({ title, children }: Titled) => (
  <div class="card empty">
    <h2>{title}</h2>
    {children}
  </div>
);

export const Panel = ({ title, note, children }: Titled & { note?: ComponentChildren }) => (
  <section class="card panel" aria-label={title}>
    <header>
      <h2>{title}</h2>
      <span class="muted">{note}</span>
    </header>
    {children}
  </section>
);

export const Badge = ({ kind, children }: { kind: string; children?: ComponentChildren }) => (
  <span class={`badge ${kind}`}>{children ?? kind}</span>
);

const MOST_FAULTS = 20;

export const Faults = ({ list }: { list: string[] }) => (
  <>
    {list.slice(0, MOST_FAULTS).map((text) => (
      <p key={text} class="fault" role="alert">
        {text}
      </p>
    ))}
    {list.length > MOST_FAULTS && <p class="fault">And {count(list.length - MOST_FAULTS)} more.</p>}
  </>
);

export const Loading = () => <p class="loading">Loading…</p>;

export function Loaded<T>({ from, children }: { from: Asked<T>; children: (data: T) => ComponentChildren }) {
  if (from.error) return <Faults list={[from.error]} />;
  return from.data === undefined ? <Loading /> : children(from.data);
}

/** The head of a list. A name that starts with `#` heads numbers. */
export const Columns = ({ names }: { names: string[] }) => (
  <div class="row head">
    {names.map((name) => (
      <span key={name} class={name.startsWith('#') ? 'number' : undefined}>
        {name.replace('#', '')}
      </span>
    ))}
  </div>
);
