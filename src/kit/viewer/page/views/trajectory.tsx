import { useLayoutEffect, useMemo } from 'preact/hooks';
import type { NoiseEntry, Raw, Turns, ViewTurn } from '../../api.js';
import { searchPattern } from '../../searched-text.js';
import { useApi } from '../api.js';
import { compact, duration, plural, sum } from '../format.js';
import { pairsOf } from '../pairing.js';
import { Dialog } from '../parts/dialog.js';
import { ForkDialog } from '../parts/fork-dialog.js';
import { LongList } from '../parts/long-list.js';
import { Empty, Faults, Heading, Loaded } from '../parts/page.js';
import { RawFrames } from '../parts/raw-frames.js';
import { Noise } from '../parts/steps.js';
import { ContextGrowth, Waterfall } from '../parts/timing.js';
import { Turn } from '../parts/turn.js';
import { link, type PageRoute, type Params } from '../route.js';

const BRIEF_ROWS = 12;

export const Crumbs = ({ cassette }: { cassette?: string }) => (
  <>
    <a href={link('cassettes')}>Cassettes</a>
    {cassette && <a href={link('trajectories', { cassette })}>{cassette}</a>}
  </>
);

export function CassetteTabs({ view, cassette, file }: { view: string; cassette: string; file?: string }) {
  const tabs = ['Conversation', 'Timeline', ...(file ? [] : ['Trajectories', 'Compare'])];
  return (
    <nav class="tabs" aria-label="Ways to see it">
      {tabs.map((tab) => (
        <a
          key={tab}
          href={link(tab.toLowerCase(), { cassette, file })}
          aria-current={view === tab.toLowerCase() ? 'page' : undefined}
        >
          {tab}
        </a>
      ))}
    </nav>
  );
}

/** An id is unique only in its file, which `in` names when a whole cassette is shown. */
const placeOf = ({ cassette, file }: Params, turn: ViewTurn): Params => ({
  cassette,
  file,
  in: file ? undefined : turn.file,
  id: turn.id,
});

function RawDrawer({ params, turn, number }: { params: Params; turn: ViewTurn; number: number }) {
  const raw = useApi<Raw>('raw', { cassette: params.cassette, file: turn.file, id: turn.id });
  const close = (): void => location.replace(link('conversation', placeOf(params, turn)));
  return (
    <Dialog isDrawer title={`Raw frames of turn ${number}`} onClose={close}>
      <Loaded from={raw}>{(data) => <RawFrames {...data} />}</Loaded>
    </Dialog>
  );
}

function Conversation({ turns, toolSets, params }: Turns & { params: Params }) {
  const pairs = useMemo(() => pairsOf(turns), [turns]);
  const hasSeveral = useMemo(() => new Set(turns.flatMap(({ conversation }) => conversation ?? [])).size > 1, [turns]);
  const chosen = turns.findIndex(({ id, file }) => id === params.id && file === (params.in ?? file));
  const chosenTurn = turns[chosen];
  const linkTo = (turn: ViewTurn): string => link('conversation', placeOf(params, turn));
  useLayoutEffect(() => {
    if (params.raw || params.fork) return;
    // After the page's own return to the top.
    queueMicrotask(() => {
      const element = document.querySelector<HTMLElement>('.turn[aria-current]');
      if (!element) return;
      element.focus({ preventScroll: true });
      const { top, bottom } = element.getBoundingClientRect();
      element.scrollIntoView({ block: top < 0 || bottom > innerHeight ? 'start' : 'nearest' });
      element.querySelector('mark')?.scrollIntoView({ block: 'center' });
    });
  }, [chosen, params.raw, params.fork]);
  const noteOf = ({ kind, follows, conversation }: ViewTurn): string | undefined => {
    if (kind !== 'model' || !hasSeveral || conversation === undefined) return undefined;
    return follows === undefined ? 'new conversation' : `after turn ${follows + 1}`;
  };
  return (
    <div class="conversation">
      <LongList items={turns} size={10} height={170} keep={chosen}>
        {(turn, at) => (
          <Turn
            key={`${turn.file}#${turn.id}`}
            {...{ turn, toolSets, pairs }}
            place={{
              number: at + 1,
              link: linkTo(turn),
              raw: link('conversation', { ...placeOf(params, turn), raw: 1 }),
              isChosen: at === chosen,
              note: noteOf(turn),
              fork: turn.isSocket ? undefined : link('conversation', { ...placeOf(params, turn), fork: 1 }),
              sought: at === chosen && params.found ? searchPattern(params.found) : undefined,
            }}
          />
        )}
      </LongList>
      <aside class="stack">
        <Waterfall
          isBrief
          turns={turns.slice(0, BRIEF_ROWS)}
          linkTo={linkTo}
          note={
            turns.length > BRIEF_ROWS ? (
              <a href={link('timeline', { cassette: params.cassette, file: params.file })}>
                All {plural(turns.length, 'call')}
              </a>
            ) : undefined
          }
        />
        <ContextGrowth turns={turns} linkTo={linkTo} />
      </aside>
      {params.raw && chosenTurn && <RawDrawer params={params} turn={chosenTurn} number={chosen + 1} />}
      {params.fork && chosenTurn && (
        <ForkDialog
          cassette={params.cassette ?? ''}
          turn={chosenTurn}
          onClose={() => location.replace(linkTo(chosenTurn))}
        />
      )}
    </div>
  );
}

function Facts({ turns }: Turns) {
  // Embeddings, pictures and speech are a model's work too.
  const models = turns.filter(
    ({ kind, model, target }) => kind === 'model' || (kind === 'other' && model && target.startsWith('POST')),
  );
  const calls = sum(models.map(({ answer }) => answer.filter(({ kind }) => kind === 'call').length));
  const served = turns.filter(({ kind, sent }) => kind === 'mcp' && sent[0]?.kind === 'call');
  const recorded = served.filter(({ isRecordedTool }) => isRecordedTool).length;
  const tokens = sum(turns.map(({ tokens }) => (tokens ? tokens.input + tokens.output : 0)));
  return (
    <>
      {models.length < turns.length && <span>{plural(turns.length, 'exchange')}</span>}
      {models.length > 0 && <span>{plural(models.length, 'model call')}</span>}
      {calls > 0 && <span>{plural(calls, 'tool call')}</span>}
      {served.length > recorded && <span>{plural(served.length - recorded, 'MCP call')}</span>}
      {recorded > 0 && <span>{plural(recorded, 'call')} of recorded tools</span>}
      {tokens > 0 && <span>{compact(tokens)} tokens</span>}
      <span>{duration(sum(turns.map(({ ms }) => ms)))} in calls</span>
    </>
  );
}

function ForkNotice({ cassette, turns }: Turns) {
  const origin = turns.find(({ forkOf }) => forkOf)?.forkOf;
  if (!origin) return null;
  return (
    <p class="notice">
      A fork of <a href={link('conversation', { cassette: origin.cassette })}>{origin.cassette}</a> at turn{' '}
      {origin.turn}. <a href={link('fork', { cassette, of: origin.cassette })}>See it beside the original</a>
    </p>
  );
}

function Body({ data, view, params }: PageRoute & { data: Turns }) {
  if (!data.turns.length) {
    return (
      <Empty title="No recordings here">
        <p>They may have been pruned, or the test made no calls.</p>
      </Empty>
    );
  }
  if (view !== 'timeline') return <Conversation {...data} params={params} />;
  const linkTo = (turn: ViewTurn): string => link('conversation', placeOf(params, turn));
  return (
    <div class="stack">
      <ContextGrowth turns={data.turns} linkTo={linkTo} />
      <Waterfall turns={data.turns} linkTo={linkTo} />
    </div>
  );
}

export function Trajectory({ view, params }: PageRoute) {
  const { cassette = '', file } = params;
  const asked = useApi<Turns>('turns', { cassette, file });
  const { data: noise = [] } = useApi<NoiseEntry[]>('noise');
  return (
    <>
      <Heading title={file ?? cassette} above={<Crumbs cassette={file && cassette} />}>
        {asked.data && <Facts {...asked.data} />}
      </Heading>
      <CassetteTabs view={view} cassette={cassette} file={file} />
      <Loaded from={asked}>
        {(data) => (
          <>
            <Faults list={data.damaged} />
            {Boolean(data.omittedFiles) && (
              <p class="notice">
                This cassette is too large to read at once. Open the other {plural(data.omittedFiles ?? 0, 'file')} from{' '}
                <a href={link('trajectories', { cassette })}>its list</a>.
              </p>
            )}
            {params.id && !data.turns.some(({ id }) => id === params.id) && (
              <p class="notice">The linked turn is not here. It may have been recorded again or pruned.</p>
            )}
            <ForkNotice {...data} />
            <Noise.Provider value={noise}>
              <Body data={data} view={view} params={params} />
            </Noise.Provider>
          </>
        )}
      </Loaded>
    </>
  );
}
