import { RepriseError } from '../core/error.js';
import { shown } from '../core/files.js';
import type { Log } from '../core/log.js';
import { localFolders } from '../match/folders.js';
import { compilePattern } from '../match/rules.js';
import { Redactor } from '../redact/redactor.js';
import { secretsInVariables } from '../redact/sources.js';
import { FileStore } from '../store/file-store.js';
import type { Store } from '../store/store.js';
import { Run } from '../take/run.js';
import { isFile } from '../trajectory/given-paths.js';
import { DUMMY_KEY } from '../upstream/routes.js';
import { type Dotenvs, dotenvsOf } from './config/dotenv.js';
import { readNoise } from './config/noise-file.js';
import type { Config } from './config/resolve.js';
import { readScript } from './config/script-file.js';

interface RunOptions {
  mayWrite?: boolean;
  log?: Log;
  /** In place of the cassette folder. */
  store?: Store;
  /** The project's `.env` files, if they have been read already. */
  dotenvs?: Dotenvs;
}

/** The store, secrets and rules that a config describes. */
export function openRun(config: Config, options: RunOptions = {}): Run {
  const { mayWrite = false, log, dotenvs = dotenvsOf(config) } = options;
  const { variables, loaded, variants } = dotenvs;
  const tokens = Object.entries(config.mcpToken).map(([route, name]) => [`${route}_TOKEN`, variables[name]]);
  const own = { REPRISE_TOKEN: config.token, REPRISE_STORE: config.store, ...Object.fromEntries(tokens) };
  const all = [variables, ...loaded, ...variants, config.upstream, own].flatMap(secretsInVariables);
  // The dummy key is no secret, but it must be redacted to match a recording that was made with a real key.
  all.push(['DUMMY_KEY', DUMMY_KEY]);
  // Of several names for one secret, the first counts.
  const secrets = all.filter(([, secret], index) => all.findIndex(([, other]) => other === secret) === index);
  const patterns = config.redact.map((source, index) => compilePattern(source, `redact[${index}]`));
  // Check now: saving would fail only after a live call has been paid for.
  if (!options.store && isFile(config.dir))
    throw new RepriseError('bad_config', `${shown(config.dir)} is a file. Give --dir the folder for all cassettes.`);
  const store = options.store ?? new FileStore(config.dir, mayWrite, log);
  return new Run(
    store,
    Redactor.create(secrets, patterns),
    [...config.rules, ...readNoise(config.dir)],
    localFolders(config.cwd, config.root),
    readScript(config),
    config.mcpReadOnly,
  );
}
