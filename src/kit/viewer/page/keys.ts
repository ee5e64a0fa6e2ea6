import { link } from './route.js';
import { switchTheme } from './theme.js';

export const SECTIONS = [
  { view: 'cassettes', label: 'Cassettes' },
  { view: 'live', label: 'Live' },
  { view: 'misses', label: 'Misses' },
  { view: 'runs', label: 'Runs' },
];

export const KEYS = [
  ['/', 'Search'],
  ['1 2 3 4', 'Cassettes, live traffic, misses, runs'],
  ['j k', 'Next or previous row or turn'],
  ['Enter', 'Open the row'],
  ['r', 'Raw frames of the turn'],
  ['t', 'Light or dark'],
  ['Esc', 'Close'],
  ['?', 'This list'],
] as const;

const focused = (): HTMLElement | null | undefined => document.activeElement?.closest<HTMLElement>('[data-item]');

function move(by: number): void {
  const items = [...document.querySelectorAll<HTMLElement>('[data-item]')];
  const from = focused();
  const next = from ? items[items.indexOf(from) + by] : items.find((item) => item.getBoundingClientRect().bottom > 80);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: 'nearest' });
}

export function listenToKeys(showHelp: () => void): () => void {
  const actions = new Map<string, () => void>([
    ['/', () => document.querySelector<HTMLElement>('#search')?.focus()],
    ['j', () => move(1)],
    ['k', () => move(-1)],
    ['r', () => focused()?.querySelector<HTMLElement>('[data-raw]')?.click()],
    ['t', switchTheme],
    ['?', showHelp],
    ...SECTIONS.map(({ view }, at): [string, () => void] => [String(at + 1), () => location.assign(link(view))]),
  ]);
  const listener = (event: KeyboardEvent): void => {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector('dialog[open]')) return;
    const field = event.target instanceof HTMLInputElement ? event.target : undefined;
    const inField = new Map([
      ['Escape', () => field?.blur()],
      ['ArrowDown', () => move(1)],
    ]);
    const action = (field ? inField : actions).get(event.key);
    if (!action) return;
    event.preventDefault();
    action();
  };
  addEventListener('keydown', listener);
  return () => removeEventListener('keydown', listener);
}
