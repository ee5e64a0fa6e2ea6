import type { Config } from '../app/config/resolve.js';
import { withStore } from '../app/open-store.js';
import { listed, print, printJson, table, tell } from '../app/terminal/output.js';
import { cassetteName, cassettesUnder, onlyUnder } from '../app/terminal/select.js';
import { MCP } from '../core/exchange.js';
import { shown } from '../core/files.js';
import { clip } from '../core/text.js';
import { modelOf } from '../dialects/conversation.js';
import { subjectOf } from '../dialects/mcp.js';
import { possibleFolders } from '../store/cassette/name.js';
import type { Store } from '../store/store.js';
import { type CassetteSummary, summaryOf } from '../trajectory/summary.js';
import { inOrder } from '../trajectory/timeline.js';

interface ListedCassette extends CassetteSummary {
  name: string;
  /** Model turns and MCP tool calls, as they followed each other. */
  flow: string[];
}

function rowOf(store: Store, name: string, cassette: string, files: string[]): ListedCassette {
  const read = files.map((file) => store.read(cassette, file));
  const row = {
    name,
    ...summaryOf(read),
    flow: inOrder(read, (file) => [...file.recordings]).flatMap(({ request }) => {
      if (request.method !== MCP) return modelOf(request) ? 'model' : [];
      return request.path.startsWith('/tools/call/') ? `${request.route}.${subjectOf(request.body)}` : [];
    }),
  };
  for (const file of files) store.release(cassette, file);
  return row;
}

/** Lists cassettes; given the name of one, its trajectories. */
export function ls(config: Config, given: string | undefined, json: boolean): Promise<number> {
  const name = cassetteName(config.dir, given);
  return withStore(config, (store) => list(store, name, json), onlyUnder(name));
}

function list(store: Store, name: string | undefined, json: boolean): number {
  const cassettes = cassettesUnder(store, name);
  const only =
    name && cassettes.length === 1 ? possibleFolders(name).find((folder) => folder === cassettes[0]) : undefined;
  const rows = only
    ? store.files(only).map((file) => rowOf(store, `${only}/${file}`, only, [file]))
    : cassettes.map((cassette) => rowOf(store, cassette, cassette, store.files(cassette)));
  if (json) printJson(rows);
  else if (!rows.length) print(`No cassettes in ${shown(store.dir)}. Record one with: reprise run -- COMMAND`);
  else {
    const state = ({ damaged, accepted }: ListedCassette): string =>
      [accepted && `${accepted} accepted`, damaged.length && `${damaged.length} damaged`].filter(Boolean).join(', ');
    const cells = rows.map((row) => [
      row.name,
      `${row.trajectories}`,
      `${row.exchanges}`,
      `${row.tokens}`,
      row.recordedAt?.slice(0, 10) ?? '',
      [...row.models, ...row.servers.map((server) => `mcp:${server}`)].join(', '),
      state(row),
    ]);
    print(
      table([[only ? 'TRAJECTORY' : 'CASSETTE', 'FILES', 'EXCHANGES', 'TOKENS', 'RECORDED', 'MODELS', ''], ...cells]),
    );
    const whole = only ? rowOf(store, only, only, store.files(only)) : undefined;
    if (whole?.servers.length) print(`\n${clip(whole.flow.join(' → '), 2000)}`);
  }
  const damage = rows.flatMap((row) => row.damaged);
  for (const line of listed(damage, (message) => `✗ ${message}`)) tell(line);
  return damage.length ? 1 : 0;
}
