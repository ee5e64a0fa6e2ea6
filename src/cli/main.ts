// `usage/` declares each command's words and flags. What a command does is in a file of its own, loaded when it runs.
import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { flagOf } from '../app/config/options.js';
import { tell } from '../app/terminal/output.js';
import { asRepriseError, RepriseError, systemCode } from '../core/error.js';
import { addEvalCommands } from '../kit/evals/commands/usage.js';
import { addForkCommand } from '../kit/fork/usage.js';
import { addCassetteCommands } from './usage/cassettes.js';
import { addProjectCommands } from './usage/project.js';
import { addProxyCommands } from './usage/proxy.js';

const program = new Command('reprise')
  .description("Record your agent's LLM and MCP traffic once, and replay it in CI with no key.")
  .version(manifest.version)
  .enablePositionalOptions()
  .exitOverride()
  .hook('preAction', (_, command) => {
    // Catches --model "$MODEL" with the variable unset, which would otherwise silently get the default.
    const [key] = Object.entries(command.opts()).find(([, value]) => value === '') ?? [];
    if (key) throw new RepriseError('bad_usage', `${flagOf(key)} is empty. Give it a value, or leave it out.`);
  })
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

addProxyCommands(program.commandsGroup('Record and replay:'));
addForkCommand(program);
addCassetteCommands(program.commandsGroup('Cassettes:'));
addEvalCommands(program.commandsGroup('Answers:'));
addProjectCommands(program.commandsGroup('This project:'));
program.commandsGroup('Help:').helpCommand('help [COMMAND]', 'show what a command takes');

// Other recorders have these as commands.
for (const mode of ['record', 'replay']) {
  program
    .command(mode, { hidden: true })
    .helpOption(false)
    .allowUnknownOption()
    .allowExcessArguments()
    .action(() => {
      throw new RepriseError('bad_usage', `"${mode}" is a mode. Use: reprise run --mode ${mode} -- COMMAND`);
    });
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
    process.exitCode = code.startsWith('bad_') || ['not_found', 'unknown_route'].includes(code) ? 2 : 1;
  }
});
