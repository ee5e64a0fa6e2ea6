import { useMemo } from 'preact/hooks';
import type { Turns, ViewTurn } from '../../api.js';
import { useApi } from '../api.js';
import { plural } from '../format.js';
import { pairsOf } from '../pairing.js';
import { LongList } from '../parts/long-list.js';
import { Heading, Loaded } from '../parts/page.js';
import { Turn } from '../parts/turn.js';
import { link, type PageRoute } from '../route.js';
import { Crumbs } from './trajectory.js';

/** A fork holds copies of the recordings that it replayed. */
const keyOf = ({ file, id, startedAt }: ViewTurn): string => `${file} ${id} ${startedAt}`;

function Branch({ cassette, turns, toolSets, side, shared }: Turns & { side: string; shared: Set<string> }) {
  // A result is paired only with a call that is shown.
  const pairs = useMemo(
    () => pairsOf(turns.map((turn) => (shared.has(keyOf(turn)) ? { ...turn, answer: [] } : turn))),
    [turns, shared],
  );
  const own = [...turns.entries()].filter(([, turn]) => !shared.has(keyOf(turn)));
  return (
    <section class="branch" aria-label={side}>
      <h2>
        {side}: <a href={link('conversation', { cassette })}>{cassette}</a>
      </h2>
      <LongList items={own} size={10} height={170}>
        {([at, turn]) => (
          <Turn
            key={keyOf(turn)}
            {...{ turn, toolSets, pairs }}
            place={{ number: at + 1, link: link('conversation', { cassette, in: turn.file, id: turn.id }) }}
          />
        )}
      </LongList>
    </section>
  );
}

function Branches({ original, fork }: { original: Turns; fork: Turns }) {
  const shared = useMemo(() => {
    const keys = new Set(original.turns.map(keyOf));
    return new Set(fork.turns.map(keyOf).filter((key) => keys.has(key)));
  }, [original, fork]);
  return (
    <>
      <p class="notice">
        They share {plural(shared.size, 'turn')}. These are the others.{' '}
        <a href={link('compare', { cassette: original.cassette, with: fork.cassette })}>List the differences</a>
      </p>
      <div class="halves">
        <Branch {...original} side="Original" shared={shared} />
        <Branch {...fork} side="Fork" shared={shared} />
      </div>
    </>
  );
}

export function ForkBesideOriginal({ params: { cassette = '', of = '' } }: PageRoute) {
  const original = useApi<Turns>('turns', { cassette: of });
  const fork = useApi<Turns>('turns', { cassette });
  return (
    <>
      <Heading title="A fork beside its original" above={<Crumbs cassette={cassette} />} />
      <Loaded from={original}>
        {(before) => <Loaded from={fork}>{(after) => <Branches original={before} fork={after} />}</Loaded>}
      </Loaded>
    </>
  );
}
