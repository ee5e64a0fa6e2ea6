import type { Command } from 'commander';
import { OPTIONS } from '../../app/config/options.js';
import { configOf, exitWith, withOptions } from '../../app/terminal/flags.js';

/** The commands that read, mend and move cassettes. */
export function addCassetteCommands(program: Command): void {
  withOptions(program.command('ls'), ['dir', 'store', 'config'])
    .description('list the cassettes, or the trajectories of one')
    .argument('[CASSETTE]')
    .option('--json', 'print JSON')
    .action(async (name, { json }, command) =>
      exitWith((await import('../ls.js')).ls(configOf(command), name, !!json)),
    );

  withOptions(program.command('show'), ['dir', 'store', 'cassette', 'config'])
    .description('print a cassette as a conversation')
    .argument('[CASSETTE]', 'a cassette, or the path of one file')
    .option('--full', 'do not shorten long texts')
    .option('--json', 'print JSON')
    .action(async (name, options, command) =>
      exitWith((await import('../show.js')).show(configOf(command), name, options)),
    );

  withOptions(program.command('ui'), ['dir', 'store', 'host', 'token', 'config', 'redact'], {
    token: 'what the viewer asks for beyond loopback',
  })
    .description('show cassettes, misses and runs in a browser; nothing is changed or goes live')
    .option('--port <N>', 'the port to listen on (default: 4748)', (text) => OPTIONS.port.read?.(text))
    .action(async ({ port }, command) =>
      exitWith((await import('../../kit/viewer/command.js')).ui(configOf(command), port)),
    );

  withOptions(program.command('accept'), ['dir', 'store', 'config', 'rules'])
    .summary('keep the recorded answers after a change to the requests')
    .description(
      'List why the last run missed. With the id of a cause, make that change in the stored requests and keep their answers. Nothing goes live.',
    )
    .argument('[ID...]', 'the causes to accept, by id or by their number in the last run')
    .option('--all', 'accept every cause that changes only system prompts and tool definitions')
    .option('--json', 'print JSON')
    .action(async (names, options, command) =>
      exitWith((await import('../accept.js')).accept(configOf(command), names, options)),
    );

  withOptions(
    program.command('check'),
    ['dir', 'cassette', 'upstream', 'routes', 'config', 'maxAge', 'redact', 'rules'],
    { maxAge: 'warn of recordings that are older (default: 180d)' },
  )
    .summary('find damage, secrets and stale answers in cassettes, or flaky tests')
    .description(
      'Check cassette files for damage, secrets, and answers that were accepted or are old. With --repeat, replay a suite N times and say why its runs differ. Nothing goes live.',
    )
    .usage('[options] [FILE...]\n       reprise check --repeat N [options] -- COMMAND [ARGUMENT...]')
    .argument('[FILE...]', 'files, folders or cassettes (default: all)')
    .option('--repeat <N>', 'replay the command N times; 5 is enough for every kind of finding')
    .option('--strict', 'fail on warnings too')
    .option('--json', 'print JSON')
    .action(async (words, options, command) =>
      exitWith((await import('../check.js')).check(configOf(command), words, options)),
    );

  withOptions(program.command('migrate'), ['dir', 'config'])
    .summary('rewrite the cassettes of an earlier release in the present format')
    .description(
      'Rewrite each cassette file of an older format. It replays as before, and is smaller and easier to review.',
    )
    .option('--json', 'print JSON')
    .allowExcessArguments(false)
    .action(async (options, command) => exitWith((await import('../migrate.js')).migrate(configOf(command), options)));

  withOptions(program.command('prune'), ['dir', 'config'])
    .summary('list the recordings that no test needs, or delete them')
    .description(
      'List the recordings that the runs in this folder show to be unused. One that a test left out of those runs may need is kept.',
    )
    .option('--delete', 'delete them')
    .option('--complete <RUN...>', 'these runs together left no test out, so whatever they did not use is unused')
    .option('--json', 'print JSON')
    .action(async (options, command) => exitWith((await import('../prune.js')).prune(configOf(command), options)));

  withOptions(
    program.command('import'),
    ['dir', 'cassette', 'upstream', 'config', 'redact', 'rules', 'saveStatus', 'matchHeaders', 'maxBodyMb', 'maxDepth'],
    { cassette: 'the cassette to add them to (default: default, and for a folder one for each file)' },
  )
    .description('make cassettes of vcrpy, cassetter, Ruby VCR, pydantic-ai or HAR recordings')
    .argument('<PATH...>', "files, or folders of a pytest suite's cassettes")
    .option(
      '--fill <PLACEHOLDER=VALUE>',
      'put back a value that the source replaced (repeatable)',
      (text, earlier: string[] = []) => [...earlier, text],
    )
    .option('--json', 'print JSON')
    .action(async (files, options, command) =>
      exitWith((await import('../import.js')).importFiles(configOf(command), files, options)),
    );

  withOptions(program.command('export'), ['dir', 'cassette', 'upstream', 'config', 'redact'])
    .description('print a cassette as HAR 1.2')
    .argument('[CASSETTE]')
    .action(async (name, _, command) =>
      exitWith((await import('../export.js')).exportCassette(configOf(command), name)),
    );

  for (const [way, summary] of [
    ['push', 'copy cassettes from the folder to a shared store'],
    ['pull', 'copy cassettes from a shared store to the folder'],
  ] as const) {
    withOptions(program.command(way), ['dir', 'store', 'config', 'redact'])
      .description(summary)
      .argument('[CASSETTE]', 'a cassette and those below it (default: all)')
      .option('--replace', 'replace the files that differ, which are otherwise only listed')
      .option('--delete', 'delete the files that the source lacks, which are otherwise only listed')
      .option('--json', 'print JSON')
      .action(async (name, options, command) =>
        exitWith((await import('../transfer.js')).transfer(way, configOf(command), name, options)),
      );
  }
}
