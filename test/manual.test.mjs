import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const below = (folder, options) => readdirSync(path.join(ROOT, folder), options).map((name) => path.join(folder, name));
const GUIDES = below('docs', { recursive: true }).filter((name) => name.endsWith('.md'));
const EXAMPLES = below('examples').map((folder) => path.join(folder, 'README.md'));
const exists = (name) => existsSync(path.join(ROOT, name));
const PAGES = ['README.md', ...GUIDES, ...EXAMPLES.filter(exists)];

const prose = (page) => readFileSync(path.join(ROOT, page), 'utf8').replace(/```.*?```/gs, '');
const anchors = (page) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
const links = (page) =>
  [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, file, anchor]) => ({
    page,
    target: file ? path.join(path.dirname(page), file) : page,
    anchor,
  }));

test('every link in the manual leads to a file and a heading', () => {
  const isBroken = ({ target, anchor }) => !exists(target) || (anchor && !anchors(target).includes(anchor));
  expect(PAGES.flatMap(links).filter(isBroken)).toEqual([]);
});

test('the README or the list of clients links to every guide', () => {
  const listed = ['README.md', path.join('docs/clients/README.md')].flatMap(links).map(({ target }) => target);
  expect(GUIDES.filter((guide) => !listed.includes(guide))).toEqual([]);
});
