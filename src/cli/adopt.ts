import type { Config } from '../app/config/resolve.js';
import { AdoptPasses } from '../app/foreign/adopt-passes.js';
import { strictFault } from '../app/hygiene/offline.js';
import { openRun } from '../app/open-run.js';
import { summaryText } from '../app/summary.js';
import { print, printList } from '../app/terminal/output.js';
import { recordCommand } from '../app/terminal/record-command.js';
import { launcherFor, untilStopped } from '../app/terminal/repeated-launch.js';
import { RepriseError } from '../core/error.js';
import { shown } from '../core/files.js';
import { plural } from '../core/text.js';
import { driftText } from '../diagnose/adopt/drift.js';
import type { Store } from '../store/store.js';

const hasImports = (store: Store): boolean =>
  store
    .cassettes()
    .some((cassette) =>
      store.files(cassette).some((file) => store.read(cassette, file).recordings.some(({ imported }) => imported)),
    );

async function adoptAll(config: Config, flags: string[], command: string[], isDryRun: boolean): Promise<number> {
  if (config.store)
    throw new RepriseError('bad_usage', 'adopt works on the cassette folder. Run it with no --store, and then push.');
  const { store, redactor } = openRun(config);
  if (!hasImports(store))
    throw new RepriseError('bad_usage', `Nothing in ${shown(config.dir)} is imported. First: reprise import FOLDER`);

  const passes = new AdoptPasses(config, launcherFor('adopt', command));
  const missing = await passes.missing();
  const { adoption, failed = [] } = missing.size ? await passes.inOrder(missing) : {};
  const { changes = [], drift = [] } = adoption ?? {};
  if (drift.length) print(`Drift (- imported, + sent today):\n\n${driftText(drift.flat())}\n`);
  const cassettes = new Set(changes.map(({ cassette }) => cassette));
  const count = `${plural(drift.length, 'request')} in ${plural(cassettes.size, 'cassette')}`;
  const printObstacles = (): void => {
    printList('Left as they are, as their tests failed with the imported answers too:', failed);
    printList('Blocked, as only loopback can be reached here:', [...passes.blocked]);
  };
  if (isDryRun) {
    printObstacles();
    print(`reprise adopt: would adopt ${count}. Nothing was changed.`);
    return 0;
  }

  const writable = openRun(config, { mayWrite: true }).store;
  for (const change of changes) writable.commit(change);
  await writable.flush();
  const { code, report } = await passes.strict();
  const recordAgain = recordCommand({ env: config.env, flags, command }, (text) => redactor.text(text));
  if (!report.ok) print(`${summaryText(report, recordAgain)}\n`);
  printObstacles();
  const fault = strictFault(code, report);
  print(`${fault ? '✗' : '✓'} reprise adopt: adopted ${count}; ${fault ?? 'a strict replay passes'}.`);
  return fault ? 1 : 0;
}

/** `flags` are as the user typed them. */
export const adopt = (config: Config, flags: string[], command: string[], isDryRun = false): Promise<number> =>
  untilStopped(adoptAll(config, flags, command, isDryRun));
