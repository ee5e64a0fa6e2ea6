// Back and Forward return to where the reader was. The browser cannot do that itself, as a view's rows come later.

interface Place {
  y: number;
  /** The block of a long list at the top of the window. Those above it may get other heights when they are drawn anew. */
  block?: { index: number; top: number };
  /** The way from `main` to the focused element, as children's indexes, and its link, which finds a row that has moved. */
  focus?: { path: number[]; href: string | null };
}

/** A view counts as drawn once it has waited for nothing for this many frames. */
const SETTLED_FRAMES = 15;
const INPUT = ['wheel', 'pointerdown', 'keydown'];

const main = (): Element | null => document.querySelector('main');
const blocks = (): Element[] => [...document.querySelectorAll('main .block:not(aside *, dialog *)')];

function pathTo(element: Element): number[] {
  const parent = element.parentElement;
  return !parent || element === main() ? [] : [...pathTo(parent), [...parent.children].indexOf(element)];
}

function presentPlace(): Place {
  const boxes = blocks().map((block) => block.getBoundingClientRect());
  const index = boxes.findIndex(({ top, bottom }) => top <= 0 && bottom > 0);
  const [box, focused] = [boxes[index], document.activeElement];
  return {
    y: scrollY,
    block: box && { index, top: box.top },
    focus: focused?.matches('main *') ? { path: pathTo(focused), href: focused.getAttribute('href') } : undefined,
  };
}

function elementAt({ path, href }: NonNullable<Place['focus']>): Element | null | undefined {
  const element = path.reduce<Element | null | undefined>((parent, index) => parent?.children[index], main());
  if (href === null || element?.getAttribute('href') === href) return element;
  return main()?.querySelector(`[href="${CSS.escape(href)}"]`);
}

function show({ y, block, focus }: Place): void {
  const top = block && blocks()[block.index]?.getBoundingClientRect().top;
  scrollTo(0, block && top !== undefined ? scrollY + top - block.top : y);
  const element = focus && elementAt(focus);
  if (element instanceof HTMLElement) element.focus({ preventScroll: true });
}

/** Names the present entry of the browser's history. */
function entryKey(): string {
  if (!history.state) history.replaceState(`${Math.random()}`, '');
  return history.state;
}

export function keepPlaces(): void {
  history.scrollRestoration = 'manual';
  const places = new Map<string, Place>();
  let key = entryKey();
  /** Set while a place is being returned to. */
  let frame: number | undefined;
  const stop = (): void => {
    if (frame) cancelAnimationFrame(frame);
    frame = undefined;
  };
  const returnTo = (place: Place, framesLeft = SETTLED_FRAMES): void => {
    frame = requestAnimationFrame(() => {
      show(place);
      if (document.querySelector('main :is(.loading, .awaited)')) returnTo(place);
      else if (framesLeft) returnTo(place, framesLeft - 1);
      else stop();
    });
  };
  for (const type of INPUT) addEventListener(type, stop, { passive: true });
  // This listener is the first, so the view that is being left is still in the document.
  addEventListener('hashchange', () => {
    if (!frame) places.set(key, presentPlace());
    stop();
    key = entryKey();
    const place = places.get(key);
    if (place) returnTo(place);
  });
}
