import { describe, expect, onTestFinished, test } from 'vitest';
import { openRedis } from '../../src/app/open-store.ts';
import { FileStore } from '../../src/store/file-store.ts';
import { startRedis } from '../support/redis.mjs';
import { tempFolder } from '../support/sandbox.mjs';

/** Each gives a way to open the same cassettes again, as another process would. */
const STORES = {
  async files() {
    const dir = tempFolder();
    return () => new FileStore(dir, true);
  },
  async redis() {
    const { url } = await startRedis();
    return async () => {
      const store = await openRedis(url);
      onTestFinished(() => store.redis.close());
      return store;
    };
  },
};

const put = (id, drop) => ({
  cassette: 'a/b',
  file: 'f.json',
  drop,
  put: {
    id: id.repeat(8),
    world: { now: 1e12, takeStart: 1e12, utcOffset: 0, folders: {} },
    request: { method: 'GET', route: 'api', path: '/', query: '', headers: {}, form: 'none', body: null },
    reply: { status: 200, headers: {}, framing: 'whole', frames: ['é'], times: [1] },
  },
});

async function ids(store) {
  await store.sync();
  return store.read('a/b', 'f.json').recordings.map(({ id }) => id[0]);
}

describe.each(Object.keys(STORES))('a store of %s', (kind) => {
  test('shows a change at once, and to others after a flush; a replacement keeps its place', async () => {
    const open = await STORES[kind]();
    const [one, other] = [await open(), await open()];
    for (const change of [put('1'), put('2'), put('3', ['11111111'])]) one.commit(change);
    expect(await ids(one)).toEqual(['3', '2']);
    await one.flush();
    expect(await ids(other)).toEqual(['3', '2']);
    expect([other.cassettes(), other.files('a/b')]).toEqual([['a/b'], ['f.json']]);
    one.commit({ cassette: 'a/b', file: 'f.json', drop: ['22222222', '33333333'] });
    await one.flush();
    expect([await ids(other), other.cassettes()]).toEqual([[], []]);
  });

  test('loses nothing when several write one file, and shows no draft', async () => {
    const open = await STORES[kind]();
    const stores = [await open(), await open(), await open()];
    for (const [index, store] of stores.entries()) store.commit(put(String(index)));
    stores[0].draft('key', put('9'));
    stores[0].withdraw('key');
    await Promise.all(stores.map((store) => store.flush()));
    expect((await ids(await open())).sort()).toEqual(['0', '1', '2']);
  });
});
