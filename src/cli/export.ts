import type { Config } from '../app/config/resolve.js';
import { harOf } from '../app/foreign/exporter.js';
import { openRun } from '../app/open-run.js';
import { printEach, tell } from '../app/terminal/output.js';
import { cassetteName, cassettesUnder } from '../app/terminal/select.js';
import { RepriseError } from '../core/error.js';
import { isOpenStream, MCP } from '../core/exchange.js';
import { plural } from '../core/text.js';
import { possibleFolders } from '../store/cassette/name.js';
import { Addresses } from '../upstream/addresses.js';

export async function exportCassette(config: Config, given: string | undefined): Promise<number> {
  const { store, redactor } = openRun({ ...config, script: undefined });
  const name = cassetteName(config.dir, given) ?? config.cassette;
  const found = cassettesUnder(store, name);
  const cassette = [...possibleFolders(name), name].find((folder) => found.includes(folder));
  if (!cassette)
    throw new RepriseError('bad_usage', `"${name}" is a folder of cassettes. Export one of them, such as ${found[0]}.`);
  const files = store.files(cassette).map((file) => store.read(cassette, file));
  for (const { damage } of files) if (damage) throw damage;
  const all = files
    .sort((a, b) => (a.recordings[0]?.world.now ?? 0) - (b.recordings[0]?.world.now ?? 0))
    .flatMap(({ recordings }) => recordings);
  const http = all.filter(({ request, channel }) => !channel && request.method !== MCP);
  // A HAR could not say what their events wait for, or that they had no end.
  const whole = http.filter((recording) => !isOpenStream(recording));
  const upstreams = Object.fromEntries(Object.entries(config.upstream).map(([route, url]) => [route, { url }]));
  await printEach(harOf(whole, new Addresses(upstreams, config.env), redactor));
  if (http.length < all.length)
    tell(`reprise: left out ${plural(all.length - http.length, 'message')} of MCP servers and WebSockets.`);
  if (whole.length < http.length) tell(`reprise: left out ${plural(http.length - whole.length, 'event stream')}.`);
  return 0;
}
