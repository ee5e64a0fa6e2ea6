import { type Command, Option } from 'commander';
import { ALL_OPTIONS, configOf, exitWith, withOptions } from '../../app/terminal/flags.js';

/** Options that act through the variables of a command. */
const FOR_A_COMMAND = ['routes', 'keyless', 'skipHook', 'intercept', 'requireCalls'];

const MODES_HELP = `
Modes:
  replay       answer from the cassettes; anything else is a miss and fails the run
  auto         answer from the cassettes; anything else goes live and is recorded
  record       everything goes live and replaces its recording
  passthrough  everything goes live and nothing is saved`;

/** The commands that start a proxy, or join one. */
export function addProxyCommands(program: Command): void {
  withOptions(program.command('run'), ALL_OPTIONS)
    .summary('run a command with its SDKs pointed at a proxy')
    .description(
      "Start a proxy, run the command with each SDK's base URL set to it, and sum up. Exits with the command's code, or 1 if that was 0 and anything missed.",
    )
    .usage('[options] -- COMMAND [ARGUMENT...]')
    .argument('<COMMAND...>')
    .passThroughOptions()
    .addHelpText('after', MODES_HELP)
    .action(async (words: string[], _, command) => {
      const flags = process.argv.slice(3, -words.length);
      await exitWith((await import('../run.js')).run(configOf(command), flags, words));
    });

  withOptions(program.command('learn'), ALL_OPTIONS)
    .summary('find out what differs from run to run, so that it replays')
    .description(
      'Replay the command a few times, offline, and write the ids, durations and orders that vary to noise.json beside the cassettes. Its tools really run. It takes the options of run, but always replays. Exits 0 if a strict replay then passes.',
    )
    .usage('[options] -- COMMAND [ARGUMENT...]')
    .argument('<COMMAND...>')
    .option('--yes', 'also learn every plain number that varies, without asking')
    .passThroughOptions()
    .action(async (words: string[], { yes }, command) => {
      const flags = process.argv.slice(3, -words.length);
      await exitWith((await import('../learn.js')).learn(configOf(command), flags, words, yes));
    });

  withOptions(program.command('adopt'), ALL_OPTIONS)
    .summary("bring imported recordings in line with today's requests")
    .description(
      'Replay the command offline, with imported recordings answering by method and URL, in order, as their old recorder did. List how the requests have drifted, store them as accepted, and replay strictly. Its tools really run. It takes the options of run, but always replays. Exits 0 if the strict replay passes.',
    )
    .usage('[options] -- COMMAND [ARGUMENT...]')
    .argument('<COMMAND...>')
    .option('--dry-run', 'only list the drift')
    .passThroughOptions()
    .action(async (words: string[], { dryRun }, command) => {
      const flags = process.argv.slice(3, -words.length);
      await exitWith((await import('../adopt.js')).adopt(configOf(command), flags, words, dryRun));
    });

  withOptions(
    program.command('serve'),
    ALL_OPTIONS.filter((key) => !FOR_A_COMMAND.includes(key)),
  )
    .summary('start a long-lived proxy on 127.0.0.1:4747')
    .description(
      'Start a long-lived proxy. Clients use http://127.0.0.1:4747/ROUTE, or /c/CASSETTE/ROUTE for a named cassette. Exits 1 when stopped if anything missed.',
    )
    .addHelpText('after', MODES_HELP)
    .action(async (_, command) =>
      exitWith((await import('../serve.js')).serve(configOf(command), process.argv.slice(3))),
    );

  withOptions(
    program.command('mcp'),
    ALL_OPTIONS.filter(
      (key) => !FOR_A_COMMAND.includes(key) && !/^(?:report|hosts|allow(?:Host|Origin)|shadow.*|canary.*)$/.test(key),
    ),
  )
    .summary('stand in for a stdio MCP server')
    .description(
      "Use this in an MCP client's config in place of the server's command, which is started only to go live. Under reprise run or a test fixture it joins that take, and of the options here only --script applies.",
    )
    .usage('NAME [options] [-- COMMAND [ARGUMENT...]]')
    .argument('<NAME>', 'what the server is called in the cassette or script')
    .argument('[COMMAND...]')
    .addHelpText('after', MODES_HELP)
    .action(async (name: string, words: string[], { script }, command) =>
      exitWith((await import('../mcp.js')).mcp(() => configOf(command), name, words, script)),
    );

  program
    .command('attach')
    .summary("print the URL of a test runner's shared proxy, for fixtures")
    .description(
      'Find or start the background proxy of a test runner, and print its URL. It stops when the runner has gone. Its options come from variables and the config file.',
    )
    .requiredOption('--runner <PID>', "the id of the runner's main process")
    .addOption(new Option('--background').hideHelp())
    .addOption(new Option('--open <JSON>').hideHelp())
    .action(async ({ runner, background, open }, command) => {
      const { attach, serveRunner } = await import('../attach.js');
      await exitWith(background ? serveRunner(() => configOf(command), runner) : attach(runner, open));
    });

  program.command('stand-ins', { hidden: true }).action(async (_, command) => {
    const [{ dummyVariables }, { printJson }] = await Promise.all([
      import('../../app/config/dummy-variables.js'),
      import('../../app/terminal/output.js'),
    ]);
    printJson(dummyVariables(configOf(command)));
  });

  program
    .command('baseline', { hidden: true })
    .action(async () => exitWith((await import('../../kit/evals/commands/baseline.js')).baseline()));
}
