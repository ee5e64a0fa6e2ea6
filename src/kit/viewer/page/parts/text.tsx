import { type ComponentChildren, createContext } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { count } from '../format.js';

/** A browser takes seconds to lay out a megabyte. */
const MOST_AT_ONCE = 200_000;
const MOST_MARKS = 200;

/** What was searched for, inside the turn that a hit has opened. */
export const Sought = createContext<RegExp | undefined>(undefined);

export function Marked({ text }: { text: string }) {
  const sought = useContext(Sought);
  if (!sought) return <>{text}</>;
  const pieces = text.split(new RegExp(`(${sought.source})`, sought.flags));
  const marked = pieces.slice(0, 2 * MOST_MARKS).map((piece, at) => (at % 2 ? <mark key={at}>{piece}</mark> : piece));
  return <>{[marked, pieces.slice(2 * MOST_MARKS).join('')]}</>;
}

/** Somebody's text. A long one starts cut short, so that it neither hides the rest nor takes time to lay out. */
export function Text({ text, isCode, lines = 14 }: { text: string; isCode?: boolean; lines?: number }) {
  const start = text
    .slice(0, lines * 120)
    .split('\n', lines)
    .join('\n');
  const found = useContext(Sought)?.exec(text);
  const foundEnd = found ? found.index + found[0].length : 0;
  const [stretches, setStretches] = useState(foundEnd > start.length ? Math.ceil(foundEnd / MOST_AT_ONCE) : 0);
  const isShort = text.length <= start.length + 80;
  const shown = stretches ? text.slice(0, stretches * MOST_AT_ONCE) : start;
  const isWhole = isShort || shown.length === text.length;
  const isLast = text.length <= (stretches + 1) * MOST_AT_ONCE;
  return (
    <div class={isCode ? 'text code' : 'text'}>
      <Marked text={isWhole ? text : `${shown}…`} />
      {!isShort && (
        <button type="button" class="more" onClick={() => setStretches(isWhole ? 0 : stretches + 1)}>
          {isWhole ? 'Show less' : `Show ${isLast ? 'all' : 'more of'} ${count(text.length)} characters`}
        </button>
      )}
    </div>
  );
}

interface FoldProps {
  label: string;
  hint?: string;
  /** Its text. It starts open if that has what was searched for. */
  holds?: () => string;
  children: () => ComponentChildren;
}

/** Its content is made only once it is opened. */
export function Fold({ label, hint, holds, children }: FoldProps) {
  const sought = useContext(Sought);
  const [isOpen, setOpen] = useState(() => Boolean(holds && sought?.test(holds())));
  return (
    <details class="fold" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <b>{label}</b>
        {!isOpen && <span>{hint?.slice(0, 200)}</span>}
      </summary>
      {isOpen && children()}
    </details>
  );
}

/** Browsers have `navigator.clipboard` only on loopback and HTTPS. */
function copyBySelection(text: string, beside: HTMLElement): boolean {
  const field = Object.assign(document.createElement('textarea'), { value: text });
  beside.after(field);
  field.select();
  const isCopied = document.execCommand('copy');
  field.remove();
  beside.focus();
  return isCopied;
}

export function Copy({ text }: { text: string }) {
  const [label, setLabel] = useState('Copy');
  const copy = async (button: HTMLElement): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      setLabel('Copied');
    } catch {
      setLabel(copyBySelection(text, button) ? 'Copied' : 'Not allowed');
    }
    setTimeout(() => setLabel('Copy'), 2000);
  };
  return (
    <button type="button" aria-live="polite" onClick={(event) => copy(event.currentTarget)}>
      {label}
    </button>
  );
}

export const Command = ({ text }: { text: string }) => (
  <div class="command">
    <code>{text}</code>
    <Copy text={text} />
  </div>
);
