import type { Command } from 'commander';
import { checkFlags } from '../../app/config/resolve.js';
import { configOf, exitWith, flagsOf, withOptions } from '../../app/terminal/flags.js';

/** The commands that tell of this folder's past runs and its setup. */
export function addProjectCommands(program: Command): void {
  const runs = program
    .command('runs')
    .description('show and compare the last 100 runs in this folder')
    .option('--json', 'print JSON');
  const runsCommand = (usage: string, description: string): Command =>
    runs
      .command(usage, { isDefault: usage.startsWith('show') })
      .description(description)
      .option('--json', 'print JSON')
      .allowExcessArguments(false)
      .action(async function () {
        await exitWith((await import('../runs.js')).runs(this.name(), this.args, this.optsWithGlobals()));
      });
  withOptions(runsCommand('show [RUN]', 'show a run: an id, latest (the default) or latest~N'), ['report']);
  runsCommand('list', 'list the last runs').option('-n, --last <N>', 'how many (default: 10)');
  runsCommand('diff [BEFORE] [AFTER]', 'show what differs between two runs (default: the last two)');
  runsCommand('trend', 'chart failures, tokens and time').option('-n, --last <N>', 'over how many runs (default: 30)');
  runsCommand('flaky', 'list the tests that flap').option('-n, --last <N>', 'in how many runs (default: all)');
  runsCommand('export', 'print the runs in full, as JSON').option('-n, --last <N>', 'how many (default: all)');
  runs
    .command('evals')
    .description('show the pass rates of past evals')
    .option('--json', 'print JSON')
    .action(async (_, command) =>
      exitWith((await import('../../kit/evals/commands/runs-evals.js')).showEvals(!!command.optsWithGlobals().json)),
    );

  withOptions(program.command('doctor'), ['mode', 'dir', 'port', 'host', 'config', 'store'])
    .description('check Node, the config, the port, folders, the store, keys, locks and git')
    .option('--json', 'print JSON')
    .action(async ({ json }, command) => {
      // A bad variable or file is a finding, but a bad flag is a wrong call.
      checkFlags(flagsOf(command));
      await exitWith((await import('../doctor.js')).doctor(() => configOf(command), !!json));
    });
}
