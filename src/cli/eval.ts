import path from 'node:path';
import { withStore } from '../app/open-store.js';
import { openStudio } from '../app/open-studio.js';
import { readDocument } from '../config/document.js';
import { flagOf } from '../config/options.js';
import { type Config, isCi } from '../config/resolve.js';
import { RepriseError } from '../core/error.js';
import { oneLine, plural, shellWords } from '../core/text.js';
import { type Launch, Live } from '../eval/live.js';
import { outcomeOf } from '../eval/outcome.js';
import { CONCURRENCY } from '../eval/pace.js';
import { type EvalFile, type Plan, planOf } from '../eval/plan.js';
import { jobsOf, type Result, runTrials } from '../eval/trials.js';
import { checkoutOf } from '../history/checkout.js';
import { withoutCredentials } from '../history/command-line.js';
import { EvalStore } from '../history/evals.js';
import { newRunId } from '../history/run-store.js';
import { schemaFault } from '../schema/validate.js';
import { type Count, countOf } from './counts.js';
import { forecastOf, forecastText, MARKS, outcomeText } from './eval-text.js';
import { listed, print, printJson, tell } from './output.js';
import { launch } from './run.js';
import { cassetteName, cassettesUnder } from './select.js';
import { onStopSignal } from './signals.js';

type Switch = 'capability' | 'setBaseline' | 'resume' | 'dryRun' | 'live' | 'json';
type Text = 'mcp' | 'model' | 'rubric' | 'baseline' | 'judge' | 'embeddings';
export type EvalFlags = Partial<Record<Count | Text, string> & Record<Switch, boolean> & { threshold: number }>;

const EXIT_CODES = { passed: 0, failed: 1, incomplete: 3 };
const FOR_MCP = ['mcp', 'mcpToken', 'upstream', 'dir', 'store', 'config', 'live', 'json'];

function misuse(message: string): never {
  throw new RepriseError('bad_usage', message);
}

function readEvalFile(name: string): EvalFile {
  const document = readDocument(name, 'eval file');
  const fault = schemaFault('evals', document);
  if (fault) throw new RepriseError('bad_config', `In ${name}, ${fault}.`);
  const file = document as EvalFile;
  const empty = file.cases.findIndex(({ cassette, command }) => !cassette && !command);
  if (empty >= 0) throw new RepriseError('bad_config', `In ${name}, cases[${empty}] needs a cassette or a command.`);
  return file;
}

/** A flag, then the eval file, then the config. */
function readPlan(config: Config, names: string[], command: string[], flags: EvalFlags): Promise<Plan> {
  const fileName = names.find((name) => /\.(?:json|ya?ml)$/i.test(name));
  if (fileName && (names.length > 1 || command.length || flags.rubric || flags.capability))
    misuse('An eval file names all its cases, with their kinds and rubrics. Leave out the others.');
  if (command.length && names.length > 1) misuse('A command is compared with one cassette at most.');
  if (flags.baseline !== undefined && !/^(?:0?\.\d+|0|1(?:\.0+)?)$/.test(flags.baseline))
    misuse(`--baseline must be a rate from 0 to 1, not "${flags.baseline}".`);
  const cassettes = fileName ? [] : names.map((name) => cassetteName(config.dir, name));
  const common = { rubric: flags.rubric, kind: flags.capability ? ('capability' as const) : undefined };
  const cases = (cassettes.length ? cassettes : [undefined]).map((cassette) => ({
    ...{ cassette, command: command.length ? command : undefined },
    ...common,
  }));
  const file: EvalFile = fileName ? readEvalFile(fileName) : { cases };
  const trials = countOf(flags, 'trials');
  const settings: EvalFile = {
    cases: file.cases,
    model: flags.model ?? file.model,
    trials: trials ?? file.trials,
    // The file's k belongs to the file's N.
    pass: countOf(flags, 'pass') ?? (trials && trials !== (file.trials ?? 5) ? undefined : file.pass),
    baseline: flags.baseline === undefined ? file.baseline : Number(flags.baseline),
    judge: flags.judge ?? file.judge ?? config.judge,
    embeddings: flags.embeddings ?? file.embeddings ?? config.embeddings,
    threshold: flags.threshold ?? file.threshold ?? config.threshold,
  };
  const named = shellWords(cassettes.flatMap((name) => name ?? []).sort());
  const words = [
    named || (!command.length && 'all cassettes'),
    flags.rubric && `--rubric ${flags.rubric}`,
    command.length && `-- ${shellWords(withoutCredentials(command))}`,
  ];
  const source = fileName
    ? path.relative(config.cwd, fileName).replaceAll(path.sep, '/')
    : words.filter(Boolean).join(' ');
  return withStore(config, (store) => {
    const shelf = { store, under: (name?: string) => cassettesUnder(store, name) };
    return planOf(settings, source, fileName ? path.dirname(fileName) : config.cwd, shelf, config);
  });
}

/** Under CI, the config has a live mode only if a flag or a variable chose it. */
function checkMayGoLive({ env, mode }: Config, { live }: EvalFlags): void {
  if (live || mode !== 'replay') return;
  const why = isCi(env) ? 'CI is set' : env.REPRISE_MODE?.trim() === 'replay' && 'REPRISE_MODE is replay';
  if (why) misuse(`${why}, so nothing was sent. To go live, add --live or set REPRISE_MODE=passthrough.`);
}

/** With no input, a runner does not stay in watch mode. Our stdout is for the result. */
const launchQuietly: Launch = (command, proxy, env) => launch(command, proxy, { env, stdio: ['ignore', 2, 2] });

export async function evaluate(config: Config, names: string[], command: string[], flags: EvalFlags): Promise<number> {
  if (flags.mcp !== undefined) {
    const stray = Object.keys(flags).find((key) => !FOR_MCP.includes(key));
    if (stray) misuse(`${flagOf(stray)} does not apply with --mcp.`);
    checkMayGoLive(config, flags);
    return EXIT_CODES[await (await import('./eval-mcp.js')).evalMcp(config, flags.mcp, names, command, !!flags.json)];
  }
  const [concurrency, maxTokens] = [countOf(flags, 'concurrency'), countOf(flags, 'maxTokens')];
  const { redactor } = openStudio(config);
  const plan = await readPlan(config, names, command, flags);
  plan.series = redactor.text(plan.series);
  for (const each of plan.cases) each.name = redactor.text(each.name);
  const store = new EvalStore(config.cwd);
  const earlier = store.trials(plan.id);
  const done = flags.resume ? earlier : [];
  const jobs = jobsOf(plan, done);
  const forecast = forecastOf(jobs, !!plan.embeddings);
  const { series, trials, pass, skipped } = plan;

  const announce = flags.dryRun && !flags.json ? print : tell;
  announce(`reprise eval: ${series}: ${plural(plan.cases.length, 'case')}, each to pass ${pass} of ${trials} trials.`);
  if (flags.resume) announce(`Resuming with ${plural(done.length, 'trial')} done.`);
  announce(forecastText(forecast));
  if (skipped)
    announce(
      `! Left out: ${plural(skipped, 'generation')} with tools that the provider runs or state that it stores, or not sent as JSON over HTTP.`,
    );
  if (!plan.embeddings && plan.cases.some(({ diff }) => diff))
    announce('! Any other wording fails a trial. To compare by meaning, add --embeddings ROUTE:MODEL.');
  if (earlier.length && !flags.resume)
    announce(`! This starts again. --resume would keep ${plural(earlier.length, 'trial')} of an unfinished eval.`);
  const facts = { series, trials, pass, skipped, plan: forecast };
  if (flags.dryRun) {
    const cases = plan.cases.map(({ name, kind }) => ({ name, kind }));
    if (flags.json) printJson({ ...facts, cases });
    else print(listed(cases, ({ name, kind }) => `  ${kind}  ${oneLine(name)}`).join('\n'));
    return 0;
  }
  checkMayGoLive(config, flags);
  if (!flags.resume) store.forgetTrials(plan.id);

  const live = new Live(config, launchQuietly, tell, maxTokens);
  // Each run of a command listens for signals.
  process.setMaxListeners(0);
  onStopSignal(() => live.pace.abort('it was interrupted'));
  const results: Result[] = [...done];
  // Runs of a command may share files or ports.
  await runTrials(jobs, plan, live, concurrency ?? (forecast.commands ? 1 : CONCURRENCY), ({ of, number }, result) => {
    results.push(result);
    if (!('error' in result)) store.addTrial(plan.id, result);
    const [mark, note] = 'error' in result ? ['!', `: ${result.error}`] : [result.passed ? '✓' : '✗', ''];
    const progress = `[${results.length}/${done.length + jobs.length}]`;
    if (config.logLevel !== 'silent') tell(oneLine(`${progress} ${mark} ${of.name}, trial ${number}${note}`));
  }).finally(() => live.close());

  const heading = {
    ...{ id: newRunId(Date.now()), series, endedAt: new Date().toISOString() },
    ...{ isBaseline: flags.setBaseline, givenBaseline: plan.baseline },
    ...(await checkoutOf(config.cwd, config.env)),
  };
  const past = store.list().filter((run) => run.series === series);
  const { outcome, record } = outcomeOf(plan, results, past, heading);
  if (record) {
    store.write(record);
    store.forgetTrials(plan.id);
  }
  for (const fault of store.faults) tell(`! ${fault}`);
  const { status, failures } = outcome;
  const stopped = record ? undefined : live.pace.stopped;
  if (flags.json) printJson({ ...facts, spent: { calls: live.calls, tokens: live.tokens }, stopped, ...outcome });
  else {
    const spent = `${plural(live.calls, 'call')}, ${plural(live.tokens, 'token')}`;
    print(`\n${outcomeText(outcome)}\n`);
    print(`${MARKS[status]} reprise eval: ${[status, ...failures].join(': ')} (${spent}).`);
    if (!record) print(`${stopped ? `Stopped: ${oneLine(stopped)}` : 'Errors left cases open'}. Go on with --resume.`);
  }
  return EXIT_CODES[status];
}
