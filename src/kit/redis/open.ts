import type { Cluster, SharedStore } from '../../app/shared-store.js';
import { atOnce } from '../../core/at-once.js';
import { RepriseError } from '../../core/error.js';
import { grouped } from '../../core/grouped.js';
import type { Log } from '../../core/log.js';
import type { FileCopy, TransferEnd } from '../../store/transfer.js';
import type { Run } from '../../take/run.js';
import { RedisConnection } from './redis-connection.js';
import { CASSETTES_AT_ONCE, RedisStore } from './redis-store.js';

/** The store as the app uses it: with transfers, and with takes that replicas share. */
class SharedRedisStore extends RedisStore implements SharedStore {
  transferEnd(): TransferEnd {
    return {
      store: this,
      get: (cassette, file) => this.read(cassette, file).bytes,
      put: (copies) =>
        atOnce(CASSETTES_AT_ONCE, [...grouped(copies, ({ cassette }) => cassette)], (group) => this.#put(...group)),
    };
  }

  async cluster(run: Run, settings?: string): Promise<Cluster> {
    const { RedisCluster } = await import('./cluster.js');
    return new RedisCluster(this, run, settings);
  }

  close(): void {
    this.redis.close();
  }

  async #put(cassette: string, copies: FileCopy[]): Promise<void> {
    const [file] = await this.swap(cassette, copies);
    if (file)
      throw new RepriseError(
        'save_failed',
        `${cassette}/${file} has just changed in the store. Run the command again.`,
      );
  }
}

/** Settles after the first attempt to connect, however that ends. */
export async function openRedis(url: string, log?: Log): Promise<SharedRedisStore> {
  const redis = new RedisConnection(url, log);
  await redis.opened();
  return new SharedRedisStore(redis);
}
