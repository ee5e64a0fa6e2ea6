import { useLayoutEffect } from 'preact/hooks';
import type { MissCause, Misses } from '../../api.js';
import { useApi } from '../api.js';
import { plural, sum } from '../format.js';
import { LongList } from '../parts/long-list.js';
import { Badge, Empty, Heading, Loaded } from '../parts/page.js';
import { SideBySide } from '../parts/side-by-side.js';
import { Command, Fold, Text } from '../parts/text.js';
import { link, type PageRoute } from '../route.js';

const REFRESH_MS = 2000;

const TITLES: Record<MissCause['reason'], string> = {
  'no-cassette': 'The cassette has no recordings',
  unknown: 'Nothing like it was recorded',
  'used-up': 'Its recordings were used up',
  further: 'The conversation went further than recorded',
  changed: 'The request changed',
  crossed: 'It follows the answer of another conversation',
  state: 'The server was in another state',
};

function Cause({ cause, isChosen }: { cause: MissCause; isChosen: boolean }) {
  const { id, cassette, cassettes, nearest, changes, changeCount } = cause;
  const recording = nearest && (
    <a href={link('conversation', { cassette: nearest.cassette, file: nearest.file, id: nearest.id })}>
      {nearest.file}, turn {nearest.turn}
    </a>
  );
  return (
    <article class="card panel cause" data-item tabIndex={-1} aria-current={isChosen || undefined}>
      <header>
        <h2>
          <a href={link('misses', { cause: id })}>{id}</a> {TITLES[cause.reason]}
        </h2>
        <Badge kind="missed">{plural(cause.count, 'miss', 'misses')}</Badge>
      </header>
      <p class="facts">
        <span>
          {cassette}
          {cassettes > 1 && ` and ${plural(cassettes - 1, 'other cassette')}`}
        </span>
        <span>{cause.target}</span>
      </p>
      {cause.situation && <p class="text">{cause.situation}</p>}
      <SideBySide changes={changes} nearest={recording} />
      {changeCount > changes.length && <p class="muted">And {plural(changeCount - changes.length, 'more change')}.</p>}
      {cause.remedies.map(({ label, action }) => (
        <div key={label} class="remedy">
          <span>{label}</span>
          <Command text={action} />
        </div>
      ))}
      <Fold label="As the terminal shows it">{() => <Text isCode lines={60} text={cause.text} />}</Fold>
    </article>
  );
}

function Causes({ causes, source, chosen }: Misses & { chosen?: string }) {
  const isChosen = ({ id, number }: MissCause) => chosen === id || chosen === `${number}`;
  useLayoutEffect(() => document.querySelector('.cause[aria-current]')?.scrollIntoView({ block: 'nearest' }), [chosen]);
  const where = source === 'proxy' ? 'since this proxy started' : 'in the last run';
  return (
    <>
      <Heading title="Misses">
        {causes.length > 0 &&
          `${plural(sum(causes.map(({ count }) => count)), 'miss', 'misses')} with ${plural(causes.length, 'cause')}, ${where}`}
      </Heading>
      {causes.length ? (
        <LongList items={causes} size={5} height={360} keep={causes.findIndex(isChosen)}>
          {(cause) => <Cause key={cause.id} cause={cause} isChosen={isChosen(cause)} />}
        </LongList>
      ) : (
        <Empty title={`No misses ${where}`}>
          <p>A request with no recording shows up here, beside the nearest one. To check your tests as CI would:</p>
          <Command text="reprise run --mode replay -- npm test" />
        </Empty>
      )}
    </>
  );
}

export const MissList = ({ params }: PageRoute) => (
  <Loaded from={useApi<Misses>('misses', {}, REFRESH_MS)}>
    {(misses) => <Causes {...misses} chosen={params.cause} />}
  </Loaded>
);
