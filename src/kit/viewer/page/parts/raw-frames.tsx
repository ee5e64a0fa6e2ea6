import { useMemo } from 'preact/hooks';
import type { Raw } from '../../api.js';
import { duration, plural } from '../format.js';
import { LongList } from './long-list.js';
import { Panel } from './page.js';
import { Copy, Fold, Text } from './text.js';

function HeaderList({ headers = {} }: { headers?: object }) {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  return lines.length ? (
    <Fold label="Headers" hint={lines.join(', ')}>
      {() => <Text isCode lines={40} text={lines.join('\n')} />}
    </Fold>
  ) : null;
}

export function RawFrames({ request, reply }: Raw) {
  const body = useMemo(
    () => (typeof request.body === 'string' ? request.body : (JSON.stringify(request.body, null, 2) ?? '')),
    [request],
  );
  return (
    <div class="stack">
      <Panel title="Request" note={<Copy text={body} />}>
        <p class="code">
          {request.method} /{request.route}
          {request.path}
          {request.query && `?${request.query}`}
        </p>
        <HeaderList headers={request.headers} />
        <Text isCode text={body} />
      </Panel>
      {reply && (
        <Panel title="Reply" note={<Copy text={reply.frames.join('')} />}>
          <p class="code">
            {reply.status}, {reply.framing}, {plural(reply.frames.length, 'frame')}
          </p>
          <HeaderList headers={reply.headers} />
          <LongList items={reply.frames} height={60}>
            {(frame, at) => (
              <div class="frame" key={at}>
                <span class="number muted">{duration(reply.times[at] ?? 0)}</span>
                <Text isCode text={frame.trimEnd()} />
              </div>
            )}
          </LongList>
        </Panel>
      )}
    </div>
  );
}
