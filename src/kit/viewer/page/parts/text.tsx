import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { count } from '../format.js';

/** A browser takes seconds to lay out a megabyte. */
const MOST_AT_ONCE = 200_000;

/** Somebody's text. A long one starts cut short, so that it neither hides the rest nor takes time to lay out. */
export function Text({ text, isCode, lines = 14 }: { text: string; isCode?: boolean; lines?: number }) {
  const [stretches, setStretches] = useState(0);
  const start = text
    .slice(0, lines * 120)
    .split('\n', lines)
    .join('\n');
  if (text.length <= start.length + 80) return <div class={isCode ? 'text code' : 'text'}>{text}</div>;
  const shown = stretches ? text.slice(0, stretches * MOST_AT_ONCE) : start;
  const isWhole = shown.length === text.length;
  const isLast = text.length <= (stretches + 1) * MOST_AT_ONCE;
  return (
    <div class={isCode ? 'text code' : 'text'}>
      {isWhole ? text : `${shown}…`}
      <button type="button" class="more" onClick={() => setStretches(isWhole ? 0 : stretches + 1)}>
        {isWhole ? 'Show less' : `Show ${isLast ? 'all' : 'more of'} ${count(text.length)} characters`}
      </button>
    </div>
  );
}

/** Its content is made only once it is opened. */
export function Fold({ label, hint, children }: { label: string; hint?: string; children: () => ComponentChildren }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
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
