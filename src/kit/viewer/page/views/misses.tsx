import { useLayoutEffect } from 'preact/hooks';
import type { MissCause, Misses } from '../../api.js';
import { useApi } from '../api.js';
import { date, plural, sum } from '../format.js';
import { LongList } from '../parts/long-list.js';
import { Badge, Empty, Faults, Heading, Loaded } from '../parts/page.js';
import { SideBySide } from '../parts/side-by-side.js';
import { Command, Fold, Text } from '../parts/text.js';
import { link, type PageRoute } from '../route.js';
import { hasRequests } from './run.js';

const REFRESH = { everyMs: 2000 };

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
  const { id, cassette, cassettes, nearest, changes, changeCount, isMended } = cause;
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
        <Badge kind={isMended ? 'passed' : 'missed'}>
          {isMended ? 'mended' : plural(cause.count, 'miss', 'misses')}
        </Badge>
      </header>
      <p class="facts">
        <span>
          {cassette}
          {cassettes > 1 && ` and ${plural(cassettes - 1, 'other cassette')}`}
        </span>
        <span>{cause.target}</span>
      </p>
      {cause.situation && <p class="text">{cause.situation}</p>}
      {cause.isNearestReplayed && !isMended && (
        <p class="notice">
          The nearest recording has been replayed since. If you undid the change, nothing is left to do.
        </p>
      )}
      <SideBySide changes={changes} nearest={recording} />
      {changeCount > changes.length && <p class="muted">And {plural(changeCount - changes.length, 'more change')}.</p>}
      {(isMended ? [] : cause.remedies).map(({ label, action, isOutline }) => (
        <div key={label} class="remedy">
          <span>{label}</span>
          {isOutline ? <code class="command">{action}</code> : <Command text={action} />}
        </div>
      ))}
      <Fold label="As the terminal shows it">{() => <Text isCode lines={60} text={cause.text} />}</Fold>
    </article>
  );
}

const missesIn = (causes: MissCause[]): string => plural(sum(causes.map(({ count }) => count)), 'miss', 'misses');

function whereOf({ source, causes }: Misses): string {
  if (source === 'other-run') return `in run ${causes[0]?.id.split('-')[0]}`;
  return source === 'proxy' ? 'since this proxy started' : 'in the last run';
}

/** What can be said when there is no cause to show. */
function emptyTitle(misses: Misses): string {
  const { source, causes, lastRun } = misses;
  if (causes.length) return 'Nothing is left to mend';
  if (source === 'proxy') return `No misses ${whereOf(misses)}`;
  if (!lastRun) return 'No run yet';
  if (lastRun.missed) return `The last run had ${plural(lastRun.missed, 'miss', 'misses')}: see its page`;
  if (lastRun.status === 'running') return 'No misses so far in the run that is going on';
  if (lastRun.status === 'aborted') return 'The last run did not finish';
  return hasRequests(lastRun) ? 'No misses in the last run' : 'The last run made no requests';
}

function Causes({ chosen, ...misses }: Misses & { chosen?: string }) {
  const { source, causes, lastRun, faults } = misses;
  const isChosen = ({ id, number }: MissCause) => chosen === id || chosen === `${number}`;
  useLayoutEffect(() => {
    // After the page's own return to the top.
    queueMicrotask(() => {
      const element = document.querySelector<HTMLElement>('.cause[aria-current]');
      element?.focus({ preventScroll: true });
      element?.scrollIntoView({ block: element.offsetHeight > innerHeight / 2 ? 'start' : 'nearest' });
    });
  }, [chosen]);
  const [open, mended] = [causes.filter(({ isMended }) => !isMended), causes.filter(({ isMended }) => isMended)];
  const listed = [...mended.filter(isChosen), ...open];
  return (
    <>
      <Heading title="Misses">
        {open.length > 0 && <span>{`${missesIn(open)} with ${plural(open.length, 'cause')}, ${whereOf(misses)}`}</span>}
        {lastRun && (
          <a href={link('run', { id: lastRun.id })}>
            Last run: {lastRun.shortId}, {date(lastRun.startedAt)}
          </a>
        )}
      </Heading>
      <Faults list={faults} />
      {source === 'other-run' && lastRun && listed.length > 0 && (
        <p class="notice">
          These are not from the last run in the history, which{' '}
          {hasRequests(lastRun) ? `has ${plural(lastRun.missed, 'miss', 'misses')}` : 'has no requests'}.
        </p>
      )}
      {mended.length > 0 && (
        <p class="notice">
          Accepted or recorded since: {missesIn(mended)} {whereOf(misses)}. Replay again to see what is left.
        </p>
      )}
      {chosen && !causes.some(isChosen) && <p class="notice">Cause {chosen} is not among these.</p>}
      <LongList items={listed} size={5} height={360} keep={listed.findIndex(isChosen)}>
        {(cause) => <Cause key={cause.id} cause={cause} isChosen={isChosen(cause)} />}
      </LongList>
      {!listed.length && !faults.length && (
        <Empty title={emptyTitle(misses)}>
          <p>A request with no recording shows up here, beside the nearest one. To check your tests as CI would:</p>
          <Command text="reprise run --mode replay -- npm test" />
        </Empty>
      )}
    </>
  );
}

export const MissList = ({ params }: PageRoute) => (
  <Loaded from={useApi<Misses>('misses', {}, REFRESH)}>
    {(misses) => <Causes {...misses} chosen={params.cause} />}
  </Loaded>
);
