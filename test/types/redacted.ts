// Checked by `tsc -p test/types`, and never run. It fails if the compiler accepts a line that is marked as an error.
import type { Exchange, Recording, Redacted } from '../../src/core/exchange.js';
import type { Redactor } from '../../src/redact/redactor.js';
import type { Store } from '../../src/store/store.js';
import type { Watcher } from '../../src/take/watcher.js';

declare const store: Store;
declare const redactor: Redactor;
declare const recording: Recording;
declare const exchange: Exchange;
declare function send(exchange: Redacted<Exchange>): void;
const file = { cassette: 'shop', file: 'a.json' };

store.commit({ ...file, put: redactor.recording(recording) });
// @ts-expect-error A store takes no unredacted recording.
store.commit({ ...file, put: recording });
// @ts-expect-error Nor as a draft.
store.draft('key', { ...file, put: recording });

export const watcher: Watcher = {
  exchanged(take, watched) {
    send(watched.read());
    // @ts-expect-error The reply can be reached only through `read`.
    watched.reply;
    // @ts-expect-error The take's journal holds unredacted replies.
    take.journal;
    // @ts-expect-error A watcher cannot be handed an unredacted exchange.
    watcher.exchanged?.(take, exchange);
  },
};
