import './styles/base.css';
import './styles/lists.css';
import './styles/conversation.css';
import './styles/charts.css';
import { type FunctionComponent, render } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import type { Info } from '../api.js';
import { type Asked, ServerInfo, useApi } from './api.js';
import { KEYS, listenToKeys, SECTIONS } from './keys.js';
import { Dialog } from './parts/dialog.js';
import { Badge, Empty } from './parts/page.js';
import { keepPlaces } from './places.js';
import { link, type PageRoute, useRoute } from './route.js';
import { restoreTheme, switchTheme } from './theme.js';
import { Cassettes, Trajectories } from './views/cassettes.js';
import { Compare } from './views/compare.js';
import { ForkBesideOriginal } from './views/fork.js';
import { Exchange, Live } from './views/live.js';
import { MissList } from './views/misses.js';
import { RunPage } from './views/run.js';
import { RunHistory } from './views/runs.js';
import { Search } from './views/search.js';
import { Trajectory } from './views/trajectory.js';

const VIEWS = new Map<string, [section: string, FunctionComponent<PageRoute>]>([
  ['cassettes', ['cassettes', Cassettes]],
  ['search', ['cassettes', Search]],
  ['trajectories', ['cassettes', Trajectories]],
  ['conversation', ['cassettes', Trajectory]],
  ['timeline', ['cassettes', Trajectory]],
  ['compare', ['cassettes', Compare]],
  ['fork', ['cassettes', ForkBesideOriginal]],
  ['live', ['live', Live]],
  ['exchange', ['live', Exchange]],
  ['misses', ['misses', MissList]],
  ['runs', ['runs', RunHistory]],
  ['run', ['runs', RunPage]],
]);

const Unknown = () => (
  <Empty title="There is no such view">
    <a href={link('cassettes')}>Go to the cassettes</a>
  </Empty>
);

function SearchBox({ view, params }: PageRoute) {
  const [text, setText] = useState('');
  // The address lags behind fast typing, so it fills the box only while the reader is elsewhere.
  useLayoutEffect(() => {
    if (view !== 'search') setText('');
    else if (document.activeElement?.id !== 'search') setText(params.q ?? '');
  }, [view, params.q]);
  const search = (q: string): void => {
    setText(q);
    location[location.hash.startsWith(link('search')) ? 'replace' : 'assign'](link('search', { q }));
  };
  return (
    <div class="search">
      <input
        id="search"
        type="search"
        aria-label="Search recordings"
        placeholder="Search recordings"
        autocomplete="off"
        value={text}
        onInput={(event) => search(event.currentTarget.value)}
        onKeyDown={({ key }) =>
          key === 'Enter' && text.trim() && location.replace(link('search', { q: text, open: 1 }))
        }
      />
      <kbd>/</kbd>
    </div>
  );
}

function Status({ data, error }: Asked<Info>) {
  if (error) return <Badge kind="failed">not connected</Badge>;
  return data?.mode ? <Badge kind={data.mode === 'replay' ? 'replayed' : 'recorded'}>{data.mode} mode</Badge> : null;
}

function App() {
  const route = useRoute();
  // Asking also tells the proxy that a viewer is open, so that it keeps its traffic.
  const info = useApi<Info>('info', {}, { everyMs: 2000, whileHidden: true });
  const [isHelping, setHelping] = useState(false);
  const [section, View] = VIEWS.get(route.view) ?? ['', Unknown];
  const { cassette, file } = route.params;
  useLayoutEffect(() => listenToKeys(() => setHelping(true)), []);
  useLayoutEffect(() => void scrollTo(0, 0), [route.view, cassette, file]);
  useEffect(() => {
    const name = cassette ?? SECTIONS.find(({ view }) => view === section)?.label;
    document.title = name ? `${name} · Reprise` : 'Reprise';
  }, [section, cassette]);
  return (
    <>
      <header class="top">
        <a class="brand" aria-label="Reprise" href={link('cassettes')}>
          <svg viewBox="0 0 24 24" aria-hidden="true">
            <path d="M14 4v16M20 4v16h1.5V4zM6.5 9h.5M6.5 15h.5" />
          </svg>
          <span>Reprise</span>
        </a>
        <nav aria-label="Views">
          {SECTIONS.map(({ view, label }) => (
            <a key={view} href={link(view)} aria-current={view === section ? 'page' : undefined}>
              {label}
            </a>
          ))}
        </nav>
        <Status {...info} />
        <SearchBox {...route} />
        <button type="button" class="icon" aria-label="Light or dark" title="Light or dark" onClick={switchTheme}>
          ◐
        </button>
        <button type="button" class="icon help" aria-label="Keys" title="Keys" onClick={() => setHelping(true)}>
          ?
        </button>
      </header>
      <main>
        <ServerInfo.Provider value={info}>
          <View {...route} />
        </ServerInfo.Provider>
      </main>
      {isHelping && (
        <Dialog title="Keys" onClose={() => setHelping(false)}>
          <dl class="keys">
            {KEYS.map(([keys, meaning]) => [
              <dt key={keys}>
                {keys.split(' ').map((key) => (
                  <kbd key={key}>{key}</kbd>
                ))}
              </dt>,
              <dd key={meaning}>{meaning}</dd>,
            ])}
          </dl>
        </Dialog>
      )}
    </>
  );
}

restoreTheme();
keepPlaces();
render(<App />, document.body.appendChild(document.createElement('div')));
