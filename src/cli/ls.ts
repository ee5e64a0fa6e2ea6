import { cassetteFolder } from '../cassette/name.js';
import type { Config } from '../config/resolve.js';
import { modelOf } from '../dialects/conversation.js';
import { FileStore } from '../store/file-store.js';
import { shown } from '../store/trajectory-file.js';
import { print, printJson, table, tell } from './output.js';
import { cassetteName, cassettesUnder } from './select.js';

interface Row {
  name: string;
  trajectories: number;
  exchanges: number;
  accepted: number;
  tokens: number;
  models: string[];
  recordedAt?: string;
  damaged: string[];
}

function rowOf(store: FileStore, name: string, cassette: string, files: string[]): Row {
  const read = files.map((file) => store.read(cassette, file));
  const recordings = read.flatMap((file) => file.recordings);
  const newest = recordings.reduce((time, { world }) => Math.max(time, world.now), 0);
  return {
    name,
    trajectories: files.length,
    exchanges: recordings.length,
    accepted: recordings.filter(({ acceptedAt }) => acceptedAt).length,
    tokens: recordings.reduce((sum, { tokens }) => sum + (tokens ? tokens.input + tokens.output : 0), 0),
    models: [...new Set(recordings.flatMap(({ request }) => modelOf(request) ?? []))],
    recordedAt: newest ? new Date(newest).toISOString() : undefined,
    damaged: read.flatMap(({ damage }) => damage?.message ?? []),
  };
}

/** Lists cassettes; given the name of one, its trajectories. */
export function ls(config: Config, given: string | undefined, json: boolean): number {
  const name = cassetteName(config.dir, given);
  const store = new FileStore(config.dir, false);
  const cassettes = cassettesUnder(store, name);
  const only = name && cassettes.length === 1 && cassettes[0] === cassetteFolder(name) ? cassettes[0] : undefined;
  const rows = only
    ? store.files(only).map((file) => rowOf(store, `${only}/${file}`, only, [file]))
    : cassettes.map((cassette) => rowOf(store, cassette, cassette, store.files(cassette)));
  if (json) printJson(rows);
  else if (!rows.length) print(`No cassettes in ${shown(config.dir)}. Record one with: reprise run -- COMMAND`);
  else {
    const state = ({ damaged, accepted }: Row): string =>
      [accepted && `${accepted} accepted`, damaged.length && `${damaged.length} damaged`].filter(Boolean).join(', ');
    const cells = rows.map((row) => [
      row.name,
      `${row.trajectories}`,
      `${row.exchanges}`,
      `${row.tokens}`,
      row.recordedAt?.slice(0, 10) ?? '',
      row.models.join(', '),
      state(row),
    ]);
    print(
      table([[only ? 'TRAJECTORY' : 'CASSETTE', 'FILES', 'EXCHANGES', 'TOKENS', 'RECORDED', 'MODELS', ''], ...cells]),
    );
  }
  const damage = rows.flatMap((row) => row.damaged);
  for (const message of damage) tell(`✗ ${message}`);
  return damage.length ? 1 : 0;
}
