import path from 'node:path';
import { RepriseError } from '../../../core/error.js';
import { shown } from '../../../core/files.js';
import { shellWords } from '../../../core/text.js';
import { RunStore } from '../../../history/run-store.js';
import { cassetteFolder } from '../../../store/cassette/name.js';
import type { Store } from '../../../store/store.js';
import { recordingKey } from '../../../take/entry.js';
import { numberedTurns, planFork } from '../../fork/plan.js';
import type { ForkCommand } from '../api.js';

const MOST_RUNS = 20;

/** Only `reprise run` knows its command: a bare runner may have changed its title. One with a masked secret would fail. */
function lastCommand(cwd: string, dir: string, cassette: string): string | undefined {
  for (const run of new RunStore(cwd).each(MOST_RUNS)) {
    if (path.resolve(cwd, run.dir) !== dir || !run.takes.some(({ folder }) => folder === cassette)) continue;
    if (run.kind === 'run' && !run.command.some((word) => /REDACTED|…/.test(word))) return shellWords(run.command);
  }
  return undefined;
}

function freeName(store: Store, wanted: string): string {
  let name = wanted;
  for (let count = 2; store.files(cassetteFolder(name)).length; count++) name = `${wanted}-${count}`;
  return name;
}

export function forkCommand(store: Store, cwd: string, cassette: string, file: string, id: string): ForkCommand {
  if (store.isShared)
    throw new RepriseError('bad_request', 'A fork needs the cassette folder. Use reprise pull first.');
  // The page numbers only the turns that it shows.
  const turn = String(
    numberedTurns(store, cassette).find(({ key }) => key === recordingKey(cassette, file, id))?.number,
  );
  const as = freeName(store, `${cassette}-fork-${turn}`);
  // This throws for a turn at which no fork can begin.
  planFork(store, cassette, { turn, as });
  return {
    start: shellWords(['reprise', 'fork', cassette, '--turn', turn, '--as', as, '--dir', shown(store.dir), '--']),
    agent: lastCommand(cwd, store.dir, cassette),
  };
}
