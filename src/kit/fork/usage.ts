import type { Command } from 'commander';
import { ALL_OPTIONS, configOf, exitWith, withOptions } from '../../app/terminal/flags.js';

/** A fork chooses its own modes and cassette, and is not kept in the run history. */
const NOT_FOR_A_FORK = /^(?:mode|cassette|store|maxAge|refreshAccepted|requireCalls|report|shadow.*|canary.*)$/;

export function addForkCommand(program: Command): void {
  const command = program
    .command('fork')
    .summary('replay up to a turn, go live from there, and save that as another cassette')
    .description(
      'Run the command, replay the turns before N, go live from turn N, and save the run as the cassette NAME. The original is untouched, and other cassettes only replay. It ends by showing where the two part.',
    )
    .usage('CASSETTE --turn N --as NAME [options] -- COMMAND [ARGUMENT...]')
    .argument('<CASSETTE>')
    .argument('<COMMAND...>')
    .requiredOption('--turn <N>', 'the first turn that is not replayed, as reprise show numbers them')
    .requiredOption('--as <NAME>', 'the cassette to save')
    .option('--reply <TEXT>', "the model's answer at that turn: text, or a script's reply, as in {toolCalls: [...]}")
    .option('--tool-result <TEXT>', "what the model is told at that turn in place of the tool's result")
    .option('--result <K>', 'which result to replace, from 1, if the turn has several')
    .option('--force', 'replace NAME if it exists');
  withOptions(
    command,
    ALL_OPTIONS.filter((key) => !NOT_FOR_A_FORK.test(key)),
  ).action(async (cassette: string, words: string[], flags) =>
    exitWith((await import('./command.js')).fork(configOf(command), cassette, flags, words)),
  );
}
