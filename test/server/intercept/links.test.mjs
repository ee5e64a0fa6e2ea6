import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.mjs';
import { intercepting, output } from './clients.mjs';

test('a redirect keeps the host that the client called, and so its key, and replays by base URL too', async () => {
  const box = await sandbox(({ url, headers }, response) =>
    url.endsWith('/old')
      ? response.writeHead(307, { location: 'http://search.test/api/v2/new' }).end()
      : response.end(headers.authorization ?? 'no key'),
  );
  const options = { upstream: { search: 'http://search.test/api/v2' }, env: { HTTP_PROXY: box.upstream.url } };
  const source = `const reply = await fetch('http://search.test/api/v2/old', { headers: { authorization: 'Bearer k' } });
    console.log(reply.url, await reply.text())`;
  for (const mode of ['auto', 'replay'])
    expect(await output(await intercepting(box, mode, options), source)).toBe(
      'http://search.test/api/v2/new Bearer k\n',
    );
  const { url } = await box.open('replay');
  const { headers } = await fetch(`${url}/search/v2/old`, { redirect: 'manual' });
  expect(headers.get('location')).toBe(`${url}/search/v2/new`);
  expect(box.upstream.seen.map(({ headers }) => headers['x-reprise-base'])).toEqual([undefined, undefined]);
});
