import { Command, CommanderError, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { OPTIONS } from '../config/options.js';
import { asRepriseError, systemCode } from '../core/error.js';
import { ALL_OPTIONS, configOf, withOptions } from './flags.js';
import { tell } from './output.js';

const exitWith = async (code: number | Promise<number>): Promise<void> => {
  process.exitCode = await code;
};

const program = new Command('reprise')
  .description("Record your agent's LLM and MCP traffic once, and replay it in CI with no key.")
  .version(manifest.version)
  .enablePositionalOptions()
  .exitOverride()
  .configureOutput({ outputError: (text) => tell(`${text.trim().replace(/^error/, 'reprise')} [bad_usage]`) })
  .showHelpAfterError('Add --help to see what it takes.')
  .addHelpText(
    'after',
    `
Start with:
  reprise run -- npm test                 record what is new, replay the rest
  reprise run --mode replay -- npm test   no key, no network (the default in CI)
  reprise show                            read what was recorded

Each option is also a REPRISE_* variable and a key in reprise.config.json.`,
  );

/** Options that act through the variables of a command. */
const FOR_A_COMMAND = ['routes', 'intercept', 'allowHost'];

const MODES_HELP = `
Modes:
  replay       answer from the cassettes; anything else is a miss and fails the run
  auto         answer from the cassettes; anything else goes live and is recorded
  record       everything goes live and replaces its recording
  passthrough  everything goes live and nothing is saved`;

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
    await exitWith((await import('./run.js')).run(configOf(command), flags, words));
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
  .action(async (_, command) => exitWith((await import('./serve.js')).serve(configOf(command))));

withOptions(
  program.command('mcp'),
  ALL_OPTIONS.filter((key) => !FOR_A_COMMAND.includes(key) && key !== 'report' && !key.startsWith('shadow')),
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
    exitWith((await import('./mcp.js')).mcp(() => configOf(command), name, words, script)),
  );

program
  .command('attach')
  .summary("print the URL of a test runner's shared proxy, for fixtures")
  .description(
    'Find or start the background proxy of a test runner, and print its URL. It stops when the runner has gone. Its options come from variables and the config file.',
  )
  .requiredOption('--runner <PID>', "the id of the runner's main process")
  .addOption(new Option('--background').hideHelp())
  .action(async ({ runner, background }, command) => {
    const { attach, serveRunner } = await import('./attach.js');
    await exitWith(background ? serveRunner(() => configOf(command), runner) : attach(runner));
  });

program.command('baseline', { hidden: true }).action(async () => exitWith((await import('./baseline.js')).baseline()));

withOptions(program.command('ls'), ['dir', 'store', 'config'])
  .description('list the cassettes, or the trajectories of one')
  .argument('[CASSETTE]')
  .option('--json', 'print JSON')
  .action(async (name, { json }, command) => exitWith((await import('./ls.js')).ls(configOf(command), name, !!json)));

withOptions(program.command('show'), ['dir', 'store', 'cassette', 'config'])
  .description('print a cassette as a conversation')
  .argument('[CASSETTE]', 'a cassette, or the path of one file')
  .option('--full', 'do not shorten long texts')
  .option('--json', 'print JSON')
  .action(async (name, options, command) =>
    exitWith((await import('./show.js')).show(configOf(command), name, options)),
  );

withOptions(program.command('ui'), ['dir', 'store', 'host', 'token', 'config', 'redact'])
  .description('show cassettes, misses and runs in a browser; nothing is changed or goes live')
  .option('--port <N>', 'the port to listen on (default: 4748)', (text) => OPTIONS.port.read?.(text))
  .action(async ({ port }, command) => exitWith((await import('./ui.js')).ui(configOf(command), port)));

withOptions(program.command('accept'), ['dir', 'store', 'config', 'rules'])
  .summary('keep the recorded answers after a change to the requests')
  .description(
    'List why the last run missed. With the number of a cause, make that change in the stored requests and keep their answers. Nothing goes live.',
  )
  .argument('[N...]', 'the causes to accept')
  .option('--all', 'accept every cause that changes only system prompts and tool definitions')
  .option('--json', 'print JSON')
  .action(async (numbers, options, command) =>
    exitWith((await import('./accept.js')).accept(configOf(command), numbers, options)),
  );

withOptions(program.command('check'), ['dir', 'cassette', 'upstream', 'routes', 'config', 'maxAge', 'redact', 'rules'])
  .summary('find damage, secrets and stale answers in cassettes, or flaky tests')
  .description(
    'Check cassette files for damage, secrets, and answers that were accepted or are older than --max-age (default: 180d). With --repeat, replay a suite N times and say why its runs differ. Nothing goes live.',
  )
  .usage('[options] [FILE...]\n       reprise check --repeat N [options] -- COMMAND [ARGUMENT...]')
  .argument('[FILE...]', 'files, folders or cassettes (default: all)')
  .option('--repeat <N>', 'replay the command N times; 5 is enough for every kind of finding')
  .option('--strict', 'fail on warnings too')
  .option('--json', 'print JSON')
  .action(async (words, options, command) =>
    exitWith((await import('./check.js')).check(configOf(command), words, options)),
  );

withOptions(program.command('eval'), [
  'dir',
  'maxLive',
  'store',
  'upstream',
  'mcpToken',
  'config',
  'embeddings',
  'threshold',
  'judge',
])
  .summary("find out whether today's model, or another, still gives the recorded answers")
  .description(
    'Send recorded requests live, or run a command live, several times each. The cassettes never change. Exits 1 if the gate fails, and 3 if errors or the budget left cases open.',
  )
  .usage('[options] [CASSETTE... | FILE]\n       reprise eval [options] [CASSETTE] -- COMMAND [ARGUMENT...]')
  .argument('[CASSETTE...]', 'cassettes (default: all), or an eval file in JSON or YAML')
  .option('--model <MODEL>', 'send the requests to another MODEL or ROUTE:MODEL')
  .option('--trials <N>', 'how often each case runs (default: 5)')
  .option('--pass <K>', 'how many trials must pass (default: 80%, so 4 of 5)')
  .option('--rubric <RUBRIC>', 'have --judge score the answers, in place of the diff')
  .option('--capability', 'only report the cases; none fails the gate')
  .option('--baseline <RATE>', 'what the 7-day and 30-day rates are held to (default: the first run that passed)')
  .option('--set-baseline', 'make this run the baseline, and start the windows again')
  .option('--concurrency <N>', 'how many trials run at once (default: 4, or 1 with a command)')
  .option('--max-tokens <N>', 'start no call once this many tokens are spent')
  .option('--resume', 'keep the trials of an eval that did not finish')
  .option('--dry-run', 'print the plan and send nothing')
  .option('--mcp <NAME>', "instead, compare this MCP server's tools with their recordings; COMMAND starts it")
  .option('--live', 'go live even though CI is set')
  .option('--json', 'print JSON')
  .action(async (words: string[], options, command) => {
    const dashes = process.argv.indexOf('--');
    const run = dashes < 0 ? [] : process.argv.slice(dashes + 1);
    const names = words.slice(0, words.length - run.length);
    await exitWith((await import('./eval.js')).evaluate(configOf(command), names, run, options));
  });

withOptions(program.command('judge'), ['judge', 'mode', 'dir', 'store', 'upstream', 'config', 'maxLive', 'logLevel'])
  .summary('have a model score recorded answers by a rubric')
  .description(
    "Have a model score the last answer of each recorded conversation. The judge's calls are recorded under the cassette judge. Exits 1 if an answer fails or gets no verdict.",
  )
  .argument('[CASSETTE]', 'a cassette and those below it (default: all)')
  .option('--rubric <RUBRIC>', 'a JSON or YAML file, or a built-in such as grounding or compaction', 'quality')
  .option('--examples <FILE>', "instead, measure the judge's agreement with answers that you have scored")
  .option('--concurrency <N>', 'how many calls run at once (default: 4)')
  .option('--json', 'print JSON')
  .action(async (name, options, command) =>
    exitWith((await import('./judge.js')).judgeCommand(configOf(command), name, options)),
  );

withOptions(program.command('diff'), ['mode', 'dir', 'store', 'upstream', 'config', 'embeddings', 'threshold', 'judge'])
  .summary('compare the answers in two sets of recordings')
  .description(
    'Compare tool calls, endings and wording. A side is a folder, a file, a cassette, or a git REVISION[:PATH]. Exits 0 if they are the same, 1 if not, and 2 if they cannot be compared. --mode is that of the calls to --embeddings and --judge.',
  )
  .argument('[BEFORE]', 'the old side (default: HEAD)')
  .argument('[AFTER]', 'the new side (default: the cassette folder, or the store)')
  .option('--json', 'print JSON')
  .addOption(new Option('--markdown', 'print Markdown, for a pull request').conflicts('json'))
  .action(async (before, after, options, command) =>
    exitWith((await import('./diff.js')).diff(configOf(command), before, after, options)),
  );

withOptions(program.command('doctor'), ['mode', 'dir', 'port', 'host', 'config'])
  .description('check Node, the config, the port, folders, keys, locks and git')
  .option('--json', 'print JSON')
  .action(async ({ json }, command) => exitWith((await import('./doctor.js')).doctor(() => configOf(command), !!json)));

withOptions(program.command('import'), [
  'dir',
  'cassette',
  'upstream',
  'config',
  'redact',
  'rules',
  'saveStatus',
  'matchHeaders',
  'maxBodyMb',
  'maxDepth',
])
  .description('add vcrpy, Ruby VCR, pydantic-ai or HAR recordings to a cassette')
  .argument('<FILE...>')
  .option(
    '--fill <PLACEHOLDER=VALUE>',
    'put back a value that the source replaced (repeatable)',
    (text, earlier: string[] = []) => [...earlier, text],
  )
  .option('--json', 'print JSON')
  .action(async (files, options, command) =>
    exitWith((await import('./import.js')).importFiles(configOf(command), files, options)),
  );

withOptions(program.command('export'), ['dir', 'cassette', 'upstream', 'config', 'redact'])
  .description('print a cassette as HAR 1.2')
  .argument('[CASSETTE]')
  .action(async (name, _, command) => exitWith((await import('./export.js')).exportCassette(configOf(command), name)));

const runs = program.command('runs').description('show and compare the last 100 runs in this folder');
const runsCommand = (usage: string, description: string): Command =>
  runs
    .command(usage, { isDefault: usage.startsWith('show') })
    .description(description)
    .option('--json', 'print JSON')
    .allowExcessArguments(false)
    .action(async function () {
      await exitWith((await import('./runs.js')).runs(this.name(), this.args, this.opts()));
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
  .action(async ({ json }) => exitWith((await import('./eval-text.js')).showEvals(!!json)));

withOptions(program.command('prune'), ['dir', 'config'])
  .summary('list the recordings that no test needs, or delete them')
  .description(
    'List the recordings that the runs in this folder show to be unused. One that a test left out of those runs may need is kept.',
  )
  .option('--delete', 'delete them')
  .option('--complete <RUN...>', 'these runs together left no test out, so whatever they did not use is unused')
  .option('--json', 'print JSON')
  .action(async (options, command) => exitWith((await import('./prune.js')).prune(configOf(command), options)));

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
      exitWith((await import('./transfer.js')).transfer(way, configOf(command), name, options)),
    );
}

// A reader such as `head` may leave early.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    if (systemCode(error) !== 'EPIPE') throw error;
  });
}

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) process.exitCode = error.exitCode && 2;
  else {
    const { code, message } = asRepriseError(error);
    const isOurs = code === 'internal' && !systemCode(error);
    tell(`reprise: ${isOurs ? (error as Error).stack : message} [${code}]`);
    process.exitCode = code.startsWith('bad_') || code === 'not_found' ? 2 : 1;
  }
});
