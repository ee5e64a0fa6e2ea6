import type { Config } from '../app/config/resolve.js';
import { listed, print, printJson, tell } from '../app/terminal/output.js';
import { RepriseError } from '../core/error.js';
import { shown } from '../core/files.js';
import { sumOf } from '../core/sum.js';
import { plural } from '../core/text.js';
import { FORMAT } from '../store/cassette/format.js';
import { FileStore } from '../store/file-store.js';

const kilobytes = (bytes: number): string => `${Math.ceil(bytes / 1000).toLocaleString('en-US')} KB`;

/** Writes each file of an older format again. A damaged one is left as it is. */
export async function migrate({ dir }: Config, { json }: { json?: boolean }): Promise<number> {
  const store = new FileStore(dir, true);
  const cassettes = store.cassettes();
  if (!cassettes.length) throw new RepriseError('not_found', `There is no cassette in ${shown(dir)}. Check --dir.`);
  const migrated: { file: string; before: number; after: number }[] = [];
  const damage: string[] = [];
  for (const cassette of cassettes) {
    const files = store.files(cassette).map((name) => ({ name, stored: store.read(cassette, name) }));
    damage.push(...files.flatMap(({ stored }) => stored.damage?.message ?? []));
    const old = files
      .filter(({ stored }) => stored.format < FORMAT)
      .map((each) => ({ ...each, before: each.stored.size }));
    for (const { name } of old) store.commit({ cassette, file: name });
    await store.flush();
    migrated.push(...old.map(({ stored, before }) => ({ file: shown(stored.location), before, after: stored.size })));
    store.release(cassette);
  }
  if (json) printJson({ format: FORMAT, migrated, damage });
  else {
    for (const line of listed(damage, (message) => `✗ ${message}`)) tell(line);
    const [before, after] = [sumOf(migrated, (each) => each.before), sumOf(migrated, (each) => each.after)];
    print(
      migrated.length
        ? `Wrote ${plural(migrated.length, 'file')} in format ${FORMAT}: ${kilobytes(before)} are now ${kilobytes(after)}.`
        : `No file has a format before ${FORMAT}.`,
    );
  }
  return damage.length ? 1 : 0;
}
