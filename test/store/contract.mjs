// What every `Store` must do. A new store calls `storeContract` from its own test file.
import { expect, test } from 'vitest';

export const put = (id, drop) => ({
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

function turn(number, last = 'Go on') {
  const change = put('0');
  const messages = Array.from({ length: number }, (_, index) => ({ role: 'user', content: `Message ${index}` }));
  change.put.id = String(number).padStart(8, '0');
  Object.assign(change.put.request, {
    form: 'json',
    body: { messages: [...messages, { role: 'user', content: last }] },
  });
  return change;
}

/** The stores take turns. Gives what they have recorded. */
export async function converse(stores, count, from = 0) {
  const turns = Array.from({ length: count }, (_, number) => turn(number)).slice(from);
  for (const [number, change] of turns.entries()) {
    const store = stores[number % stores.length];
    store.commit(change);
    await store.flush();
  }
  return turns.map((change) => change.put);
}

export async function ids(store) {
  await store.sync();
  return store.read('a/b', 'f.json').recordings.map(({ id }) => id[0]);
}

/** `setUp` makes an empty store, and gives a function that opens it anew each time, as another process would. */
export function storeContract(setUp) {
  test('shows a change at once, and to others after a flush; a replacement keeps its place', async () => {
    const open = await setUp();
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
    const open = await setUp();
    const stores = [await open(), await open(), await open()];
    for (const [index, store] of stores.entries()) store.commit(put(String(index)));
    stores[0].draft('key', put('9'));
    stores[0].withdraw('key');
    await Promise.all(stores.map((store) => store.flush()));
    expect((await ids(await open())).sort()).toEqual(['0', '1', '2']);
  });

  test('keeps a long conversation whole and in order when two write, replace and drop its turns', async () => {
    const open = await setUp();
    const stores = [await open(), await open()];
    const expected = await converse(stores, 60);
    const [again, dropped] = [turn(50, 'other words'), expected[55].id];
    stores[0].commit(turn(50, 'first thoughts'));
    stores[0].commit(again);
    stores[1].commit({ cassette: 'a/b', file: 'f.json', drop: [dropped] });
    await Promise.all(stores.map((store) => store.flush()));
    for (const store of [...stores, await open()]) {
      await store.sync();
      expect(store.read('a/b', 'f.json').recordings).toEqual(expected.with(50, again.put).toSpliced(55, 1));
    }
  });

  test('keeps cassettes and files apart, lists them in order, and reads an absent file as empty', async () => {
    const open = await setUp();
    const [writer, reader] = [await open(), await open()];
    writer.commit({ ...put('1'), cassette: 'z' });
    writer.commit({ ...put('2'), file: 'g.json' });
    writer.commit(put('3'));
    await writer.flush();
    expect(await ids(reader)).toEqual(['3']);
    expect([reader.cassettes(), reader.files('a/b')]).toEqual([
      ['a/b', 'z'],
      ['f.json', 'g.json'],
    ]);
    const { recordings, damage } = reader.read('a/b', 'absent.json');
    expect([recordings, damage, reader.files('absent')]).toEqual([[], undefined, []]);
  });

  test('gives a new list of recordings after a change, and leaves the old list as it was', async () => {
    const store = await (await setUp())();
    store.commit(put('1'));
    const before = store.read('a/b', 'f.json').recordings;
    store.commit(put('2'));
    expect([before.length, store.read('a/b', 'f.json').recordings.length]).toEqual([1, 2]);
    await store.flush();
  });

  test('saves a change whose cassette was released before the flush, and a committed draft only once', async () => {
    const open = await setUp();
    const store = await open();
    store.draft('key', put('1'));
    await store.flush();
    store.commit(put('2'), 'key');
    store.release('a/b');
    await store.flush();
    expect([await ids(store), await ids(await open())]).toEqual([['2'], ['2']]);
  });
}
