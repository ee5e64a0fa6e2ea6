import { type Command, Option } from 'commander';
import { configOf, exitWith, withOptions } from '../../../app/terminal/flags.js';

/** The commands that weigh a model's answers. */
export function addEvalCommands(program: Command): void {
  withOptions(
    program.command('eval'),
    [
      'dir',
      'maxLive',
      'routeMode',
      'mcpMode',
      'script',
      'store',
      'upstream',
      'mcpToken',
      'config',
      'embeddings',
      'threshold',
      'judge',
      'report',
    ],
    {
      report: 'write the result to a .json, .xml (JUnit) or .md file; repeatable',
      mcpMode: "a mode for a command's MCP servers and recorded tools; passthrough runs them live (default: replay)",
    },
  )
    .summary("find out whether today's model, or another, still gives the recorded answers")
    .description(
      'Send recorded requests live, or run a command with its models live, several times each. The cassettes never change. Exits 1 if the gate fails, and 3 if errors, the budget or too few conversations left it undecided.',
    )
    .usage('[options] [CASSETTE... | FILE]\n       reprise eval [options] [CASSETTE] -- COMMAND [ARGUMENT...]')
    .argument('[CASSETTE...]', 'cassettes (default: all), or an eval file in JSON or YAML')
    .option('--model <MODEL>', 'compare another MODEL or ROUTE:MODEL with the recorded one')
    .option('--min-conversations <N>', 'with --model, the fewest conversations that can pass (default: 20)')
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
    .option('--live', 'go live even in CI')
    .option('--json', 'print JSON')
    .action(async (words: string[], options, command) => {
      const dashes = process.argv.indexOf('--');
      const run = dashes < 0 ? [] : process.argv.slice(dashes + 1);
      const names = words.slice(0, words.length - run.length);
      await exitWith((await import('./eval.js')).evalCommand(configOf(command), names, run, options));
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

  withOptions(program.command('diff'), [
    'mode',
    'dir',
    'store',
    'upstream',
    'config',
    'embeddings',
    'threshold',
    'judge',
  ])
    .summary('compare the answers in two sets of recordings')
    .description(
      'Compare tool calls, endings and wording. A side is a cassette, a folder, a file, or a git REVISION[:PATH]. Exits 0 if they are the same, 1 if not, and 2 if they cannot be compared or were not answered again. --mode is that of the calls to --embeddings and --judge.',
    )
    .argument('[BEFORE]', 'the old side (default: HEAD)')
    .argument('[AFTER]', 'the new side (default: the cassette folder, or the store)')
    .option('--json', 'print JSON')
    .addOption(new Option('--markdown', 'print Markdown, for a pull request').conflicts('json'))
    .action(async (before, after, options, command) =>
      exitWith((await import('./diff.js')).diff(configOf(command), before, after, options)),
    );
}
