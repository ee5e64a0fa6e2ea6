import { isCi } from '../../../app/config/ci.js';
import { flagOf } from '../../../app/config/options.js';
import type { Config } from '../../../app/config/resolve.js';
import { openRun } from '../../../app/open-run.js';
import { countOf } from '../../../app/terminal/counts.js';
import { launchQuietly } from '../../../app/terminal/launch.js';
import { listed, print, printJson, tell } from '../../../app/terminal/output.js';
import { onStopSignal } from '../../../app/terminal/signals.js';
import { oneLine, plural } from '../../../core/text.js';
import { checkoutOf } from '../../../history/checkout.js';
import { EvalStore } from '../../../history/evals.js';
import { newRunId } from '../../../history/run-store.js';
import { forecastOf, forecastText } from '../eval/forecast.js';
import { LiveRunner } from '../eval/live.js';
import { outcomeOf } from '../eval/outcome.js';
import { CONCURRENCY } from '../eval/pace.js';
import { jobsOf, runTrials, type TrialResult } from '../eval/trials.js';
import { type EvalFlags, misuse, readPlan } from './eval-plan.js';
import { MARKS, outcomeText, trialText } from './eval-text.js';

const EXIT_CODES = { passed: 0, failed: 1, incomplete: 3 };
const FOR_MCP = ['mcp', 'mcpToken', 'upstream', 'dir', 'store', 'config', 'live', 'json'];

/** Under CI, the config has a live mode only if a flag or a variable chose it. */
function checkMayGoLive({ env, mode }: Config, { live }: EvalFlags): void {
  if (live || mode !== 'replay') return;
  const why = isCi(env) ? 'This is CI' : env.REPRISE_MODE?.trim() === 'replay' && 'REPRISE_MODE is replay';
  if (why) misuse(`${why}, so nothing was sent. To go live, add --live or set REPRISE_MODE=passthrough.`);
}

export async function evalCommand(
  config: Config,
  names: string[],
  command: string[],
  flags: EvalFlags,
): Promise<number> {
  if (flags.mcp !== undefined) {
    const stray = Object.keys(flags).find((key) => !FOR_MCP.includes(key));
    if (stray) misuse(`${flagOf(stray)} does not apply with --mcp.`);
    checkMayGoLive(config, flags);
    const { evalMcp } = await import('./eval-mcp.js');
    return EXIT_CODES[await evalMcp(config, flags.mcp, names, command, !!flags.json)];
  }
  const [concurrency, maxTokens] = [countOf(flags, 'concurrency'), countOf(flags, 'maxTokens')];
  const { redactor } = openRun(config);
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

  const live = new LiveRunner(config, launchQuietly, tell, maxTokens);
  onStopSignal(() => live.pace.abort('it was interrupted'));
  const results: TrialResult[] = [...done];
  // Runs of a command may share files or ports.
  await runTrials(jobs, plan, live, concurrency ?? (forecast.commands ? 1 : CONCURRENCY), (job, result) => {
    results.push(result);
    if (!('error' in result)) store.addTrial(plan.id, result);

    const progress = `[${results.length}/${done.length + jobs.length}]`;
    if (config.logLevel !== 'silent') tell(oneLine(`${progress} ${trialText(job, result)}`));
  }).finally(() => live.close());

  const heading = {
    id: newRunId(Date.now()),
    series,
    endedAt: new Date().toISOString(),
    isBaseline: flags.setBaseline,
    givenBaseline: plan.baseline,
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
