import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openRedis } from '../../src/kit/redis/open.ts';
import { RedisConnection } from '../../src/kit/redis/redis-connection.ts';
import { REPLICAS } from '../../src/kit/redis/redis-store.ts';
import { parseTrajectory } from '../../src/store/cassette/format.ts';
import { FileStore } from '../../src/store/file-store.ts';
import { folderEnd } from '../../src/store/transfer.ts';
import { converse, ids, put, storeContract } from '../store/contract.mjs';
import { startRedis } from '../support/redis.mjs';
import { tempFolder } from '../support/sandbox.mjs';

/** Gives a way to open the same cassettes again, as another process would. */
async function emptyRedis() {
  const { url } = await startRedis();
  return async () => {
    const store = await openRedis(url);
    onTestFinished(() => store.close());
    return store;
  };
}

const NOTHING = Buffer.alloc(0);
const copy = (before, after) => ({ cassette: 'a/b', file: 'f.json', before, after });
const times = (count, make) => Array.from({ length: count }, (_, number) => make(number));

/** Notes the size of each script's answer, and how many were awaited at once. */
function watchTraffic({ redis }) {
  const [traffic, run] = [{ sizes: [], mostAtOnce: 0 }, redis.run.bind(redis)];
  let awaited = 0;
  redis.run = async (...script) => {
    traffic.mostAtOnce = Math.max(traffic.mostAtOnce, ++awaited);
    const answer = await run(...script);
    awaited--;
    traffic.sizes.push(answer.flat(Infinity).reduce((size, part) => size + (part.length ?? 0), 0));
    return answer;
  };
  return traffic;
}

describe('a store in Redis', () => storeContract(emptyRedis));

describe('in Redis', () => {
  test('what a conversation writes grows with its length, and its file can still be read and replaced', async () => {
    const written = async (count) => {
      const redis = await startRedis();
      const [one, other] = [await openRedis(redis.url), await openRedis(redis.url)];
      onTestFinished(() => [one, other].forEach((store) => void store.redis.close()));
      const expected = await converse([one], count);
      await other.sync();
      const { bytes } = other.read('a/b', 'f.json');
      expect(parseTrajectory(bytes)).toEqual(expected);
      const size = redis.written().length;
      await converse([one], count + 1, count);
      expect(await other.swap('a/b', [copy(bytes, NOTHING)])).toEqual(['f.json']);
      expect(await other.swap('a/b', [copy(other.read('a/b', 'f.json').bytes, NOTHING)])).toEqual([]);
      expect([await ids(one), await one.names()]).toEqual([[], []]);
      return size;
    };
    expect((await written(200)) / (await written(50))).toBeLessThan(4);
  });

  test('a thousand files are saved in a few commands and come back once, while another writes some of them', async () => {
    const open = await emptyRedis();
    const [one, other] = [await open(), await open()];
    for (const number of [0, 500, 999]) other.commit({ ...put('1'), file: `${number}.json` });
    await other.flush();
    const traffic = watchTraffic(one);
    times(1000, (number) => one.commit({ ...put('2'), file: `${number}.json` }));
    await one.flush();
    await other.sync();
    const counts = times(1000, (number) => other.read('a/b', `${number}.json`).recordings.length);
    expect(counts).toEqual(times(1000, (number) => ([0, 500, 999].includes(number) ? 2 : 1)));
    expect(traffic.sizes.length).toBeLessThan(20);
    expect(traffic.sizes.reduce((sum, size) => sum + size)).toBeLessThan(
      1500 * other.read('a/b', '1.json').bytes.length,
    );
  });

  test('a large store is read a little at a time, so that a slow network has time for each command', async () => {
    const open = await emptyRedis();
    const [writer, reader, large] = [await open(), await open(), Buffer.alloc(200_000, 'a')];
    await writer
      .transferEnd()
      .put([
        ...times(10, (number) => ({ ...copy(NOTHING, large), file: `${number}.json` })),
        ...times(200, (number) => ({ ...copy(NOTHING, Buffer.from('{}')), cassette: `c${number}` })),
      ]);
    const traffic = watchTraffic(reader);
    await reader.sync();
    expect([reader.cassettes().length, reader.files('a/b').length]).toEqual([201, 10]);
    expect(Math.max(...traffic.sizes)).toBeLessThan(500_000);
    expect(traffic.mostAtOnce).toBeLessThan(100);
  });

  test('a server that comes back empty is written to afresh', async () => {
    const redis = await startRedis();
    const store = await openRedis(redis.url);
    onTestFinished(() => store.redis.close());
    await converse([store], 20);
    await store.redis.call((client) => client.flushall());
    await redis.kill();
    await redis.start();
    await vi.waitFor(() => expect(store.redis.era).toBe(2), { timeout: 10_000 });
    store.commit(put('7'));
    await store.flush();
    expect(await ids(store)).toEqual(['7']);
  });

  test('the draft of a replica that died is saved by another, and one that it withdrew or committed is not', async () => {
    const open = await emptyRedis();
    const [dead, living, heir] = [await open(), await open(), await open()];
    await heir.redis.call((client) => client.zadd(REPLICAS, Date.now() + 3_600_000, living.replica));
    living.draft('a', put('0'));
    for (const id of '123') dead.draft(id, put(id));
    await Promise.all([dead.flush(), living.flush()]);
    dead.withdraw('2');
    dead.commit(put('4'), '3');
    await dead.flush();
    await heir.adopt();
    expect(await ids(await open())).toEqual(['4', '1']);
  });

  test('a damaged file is left as it is, and new recordings go beside it', async () => {
    const open = await emptyRedis();
    const store = await open();
    await store.swap('a/b', [copy(NOTHING, Buffer.from('{ broken'))]);
    store.commit({ ...put('2'), file: 'more-f.json' });
    store.commit(put('1'));
    await store.flush();
    expect(String(store.read('a/b', 'f.json').bytes)).toBe('{ broken');
    const other = await open();
    await other.sync();
    expect(other.read('a/b', 'more-f.json').recordings).toEqual([put('2').put, put('1').put]);
  });

  test('a cassette leaves memory a minute after its release, and is read again when wanted', async () => {
    const store = await (await emptyRedis())();
    store.commit(put('1'));
    await store.flush();
    store.release('a/b');
    expect(store.cassettes()).toEqual(['a/b']);
    vi.setSystemTime(Date.now() + 61_000);
    onTestFinished(() => void vi.useRealTimers());
    store.release('other');
    expect(store.cassettes()).toEqual([]);
    expect(await ids(store)).toEqual(['1']);
  });

  test('a change that meets a server that is down fails, and is saved once it is back', async () => {
    const redis = await startRedis();
    const store = await openRedis(redis.url);
    onTestFinished(() => store.redis.close());
    redis.signal('SIGSTOP');
    store.commit(put('1'));
    await expect(store.flush()).rejects.toThrow(/^The store redis:127.0.0.1:\d+\/0 cannot be used: Command timed out/);
    expect(store.redis.isUp).toBe(false);
    await redis.kill();
    await redis.start();
    await vi.waitFor(() => expect(store.redis.isUp).toBe(true), { timeout: 10_000 });
    await store.flush();
    expect([await store.names(), await ids(store)]).toEqual([['a/b'], ['1']]);
  });

  test('a database that does not exist is refused, and 0 is not used in its place', async () => {
    const connection = new RedisConnection(`${(await startRedis()).url}/99`);
    onTestFinished(() => connection.close());
    await connection.opened();
    expect(() => connection.check()).toThrow('out of range');
  });
});

describe('a transfer', () => {
  test('takes along what is only in a journal, and does not overwrite what has changed meanwhile', async () => {
    const dir = tempFolder();
    const writer = new FileStore(dir, true);
    writer.commit(put('1'));
    const bytes = folderEnd(new FileStore(dir, false)).get('a/b', 'f.json');
    await writer.flush();
    expect(folderEnd(writer).get('a/b', 'f.json')).toEqual(bytes);
    const end = (await (await emptyRedis())()).transferEnd();
    await end.put([copy(NOTHING, bytes)]);
    await expect(end.put([copy(NOTHING, Buffer.from('{}'))])).rejects.toThrow('has just changed');
    expect(parseTrajectory(end.get('a/b', 'f.json'))).toEqual([put('1').put]);
  });
});
