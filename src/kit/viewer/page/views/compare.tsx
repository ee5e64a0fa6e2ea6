import type { Compared } from '../../api.js';
import { useApi } from '../api.js';
import { LongList } from '../parts/long-list.js';
import { Empty, Heading, Loaded, Panel } from '../parts/page.js';
import { ChangeView } from '../parts/side-by-side.js';
import { link, type PageRoute } from '../route.js';
import { CassetteTabs, Crumbs } from './trajectory.js';

const Side = ({ cassette, file }: { cassette: string; file?: string }) => (
  <div class="side">
    {file ? <a href={link('conversation', { cassette, file })}>{cassette}</a> : `Not in ${cassette}`}
  </div>
);

function Differences({ before, after }: { before: string; after: string }) {
  const asked = useApi<Compared>('diff', { before, after });
  return (
    <Loaded from={asked}>
      {({ summary, threads }) => (
        <>
          <p class="muted">{summary}</p>
          {!threads.length && <Empty title="The answers are the same" />}
          <LongList items={threads} size={2} height={240}>
            {({ verdict, title, notes, changes, ...files }, at) => (
              <div key={at} class="cause">
                <Panel title={title} note={[verdict, ...notes].join('; ')}>
                  <div class="sides">
                    <Side cassette={before} file={files.before} />
                    <Side cassette={after} file={files.after} />
                    {changes.map((change, index) => (
                      <ChangeView key={index} {...change} />
                    ))}
                  </div>
                </Panel>
              </div>
            )}
          </LongList>
        </>
      )}
    </Loaded>
  );
}

export function Compare({ view, params: { cassette = '', with: other } }: PageRoute) {
  const { data: names } = useApi<string[]>('names');
  return (
    <>
      <Heading title={cassette} above={<Crumbs />} />
      <CassetteTabs view={view} cassette={cassette} />
      <div class="compare">
        <label>
          Compare with{' '}
          <input
            list="cassette-names"
            placeholder="Another cassette"
            defaultValue={other}
            key={other}
            onChange={(event) => location.assign(link(view, { cassette, with: event.currentTarget.value }))}
          />
        </label>
        <datalist id="cassette-names">
          {names?.map((name) => name !== cassette && <option key={name} value={name} />)}
        </datalist>
        {other && <Differences before={cassette} after={other} />}
      </div>
    </>
  );
}
