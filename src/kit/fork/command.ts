import type { Config } from '../../app/config/resolve.js';
import { RepriseProxy } from '../../app/proxy.js';
import { graceAfterExit, launch } from '../../app/terminal/launch.js';
import { tell } from '../../app/terminal/output.js';
import { recordCommand } from '../../app/terminal/record-command.js';
import { tellSummary } from '../../app/terminal/result.js';
import { RepriseError } from '../../core/error.js';
import { FileStore } from '../../store/file-store.js';
import { forkEnding, forkSummary } from './ending.js';
import { ForkedRun } from './forked-run.js';
import { type ForkFlags, planFork } from './plan.js';
import { ScratchStore } from './scratch-store.js';

export async function fork(given: Config, cassette: string, flags: ForkFlags, command: string[]): Promise<number> {
  if (given.store)
    throw new RepriseError('bad_usage', 'A fork needs the cassette folder. Use reprise pull, and unset the store.');
  const store = new FileStore(given.dir, true);
  const plan = planFork(store, cassette, flags);
  const config: Config = { ...given, mode: 'auto', cassette: plan.source, maxAgeMs: undefined, refreshAccepted: false };
  const proxy = await RepriseProxy.start(config, {
    defaultPort: 0,
    ownsProcess: true,
    keepsMisses: false,
    store: new ScratchStore(store, plan.source),
  });
  const forked = new ForkedRun(plan, proxy.run, config.mcpMode);
  const { code, hasStarted, isInterrupted } = await launch(command, proxy);
  const report = await proxy.stop(graceAfterExit(isInterrupted));
  if (!hasStarted) return code;
  const recordAgain = recordCommand({ env: config.env, flags: [], command }, (text) => proxy.redact(text));
  tellSummary(config, forkSummary(report), recordAgain);
  const { text, isWhole } = await forkEnding(store, plan, forked);
  tell(`\n${proxy.redact(text)}`);
  return code || (report.ok && isWhole ? 0 : 1);
}
