import type { Config } from '../app/config/resolve.js';
import { listed, print, printJson, tell } from '../app/terminal/output.js';
import { RepriseError } from '../core/error.js';
import { shown } from '../core/files.js';
import { sumOf } from '../core/sum.js';
import { plural } from '../core/text.js';
import { FORMAT } from '../store/cassette/format.js';
import { presentFolder } from '../store/cassette/name.js';
import { FileStore } from '../store/file-store.js';

const kilobytes = (bytes: number): string => `${Math.ceil(bytes / 1000).toLocaleString('en-US')} KB`;

/** Moves a cassette out of a folder that is too long for Git on Windows. Gives the new folder, if it has moved. */
async function shorten(store: FileStore, cassette: string): Promise<string | undefined> {
  const folder = presentFolder(cassette);
  if (!folder || folder === cassette || store.files(folder).length) return undefined;
  const files = store.files(cassette).map((file) => ({ file, recordings: store.read(cassette, file).recordings }));
  for (const { file, recordings } of files) for (const put of recordings) store.commit({ cassette: folder, file, put });
  await store.flush();
  for (const { file, recordings } of files) store.commit({ cassette, file, drop: recordings.map(({ id }) => id) });
  await store.flush();
  store.release(folder);
  return folder;
}

/** Writes each file of an older format again. A damaged one is left as it is, and its cassette where it is. */
export async function migrate({ dir }: Config, { json }: { json?: boolean }): Promise<number> {
  const store = new FileStore(dir, true);
  const cassettes = store.cassettes();
  if (!cassettes.length) throw new RepriseError('not_found', `There is no cassette in ${shown(dir)}. Check --dir.`);
  const migrated: { file: string; before: number; after: number }[] = [];
  const moved: { from: string; to: string }[] = [];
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
    const to = files.some(({ stored }) => stored.damage) ? undefined : await shorten(store, cassette);
    if (to) moved.push({ from: cassette, to });
    store.release(cassette);
  }
  if (json) printJson({ format: FORMAT, migrated, moved, damage });
  else {
    for (const line of listed(damage, (message) => `✗ ${message}`)) tell(line);
    const [before, after] = [sumOf(migrated, (each) => each.before), sumOf(migrated, (each) => each.after)];
    print(
      migrated.length
        ? `Wrote ${plural(migrated.length, 'file')} in format ${FORMAT}: ${kilobytes(before)} are now ${kilobytes(after)}.`
        : `No file has a format before ${FORMAT}.`,
    );
    if (moved.length) print(`Moved ${plural(moved.length, 'cassette')} to a shorter folder.`);
  }
  return damage.length ? 1 : 0;
}
