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
import { ModelPairs } from '../eval/model-pairs.js';
import { outcomeOf } from '../eval/outcome.js';
import { CONCURRENCY } from '../eval/pace.js';
import { jobsOf, runTrial, type TrialResult } from '../eval/trials.js';
import { type EvalFlags, misuse, readPlan } from './eval-plan.js';
import { reportEval, verdictLine } from './eval-reports.js';
import { exitCodeNotes, noteLines, outcomeText, planLine, planWarnings, trialText } from './eval-text.js';

const EXIT_CODES = { passed: 0, failed: 1, incomplete: 3 };
const FOR_MCP = ['mcp', 'mcpToken', 'upstream', 'dir', 'store', 'config', 'live', 'json', 'report'];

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
    return EXIT_CODES[await evalMcp(config, flags.mcp, names, command, flags)];
  }
  const start = Date.now();
  const [concurrency, maxTokens] = [countOf(flags, 'concurrency'), countOf(flags, 'maxTokens')];
  const { redactor } = openRun(config);
  const plan = await readPlan(config, names, command, flags);
  for (const key of ['series', 'currentSeries'] as const) plan[key] = redactor.text(plan[key]);
  for (const each of plan.cases) each.name = redactor.text(each.name);
  const store = new EvalStore(config.cwd);
  const earlier = store.trials(plan.id);
  const done = flags.resume ? earlier : [];
  const jobs = jobsOf(plan, done);
  const forecast = forecastOf(jobs, plan);
  const { series, trials, pass, skipped } = plan;

  const announce = flags.dryRun && !flags.json ? print : tell;
  announce(planLine(plan));
  if (flags.resume) announce(`Resuming with ${plural(done.length, 'trial')} done.`);
  for (const line of [forecastText(forecast), ...planWarnings(plan)]) announce(line);
  if (earlier.length && !flags.resume)
    announce(`! This starts again. --resume would keep ${plural(earlier.length, 'trial')} of an unfinished eval.`);
  const notes = exitCodeNotes(plan);
  const facts = { series, trials, pass, skipped, plan: forecast, notes };
  if (flags.dryRun) {
    const cases = plan.cases.map(({ name, kind }) => ({ name, kind }));
    if (flags.json) printJson({ ...facts, cases });
    else print([...listed(cases, ({ name, kind }) => `  ${kind}  ${oneLine(name)}`), ...noteLines(notes)].join('\n'));
    return 0;
  }
  checkMayGoLive(config, flags);
  if (!flags.resume) store.forgetTrials(plan.id);

  const live = new LiveRunner(config, launchQuietly, tell, maxTokens);
  const pairs = new ModelPairs(plan, live);
  onStopSignal(() => live.pace.abort('it was interrupted'));
  const results: TrialResult[] = [...done];
  // Runs of a command may share files or ports.
  const atOnce = concurrency ?? (forecast.commands ? 1 : CONCURRENCY);
  const comparison = await live.pace
    .each(jobs, atOnce, async (job) => {
      const result = await runTrial(job, plan, live, pairs);
      results.push(result);
      if (!('error' in result)) store.addTrial(plan.id, result);
      const progress = `[${results.length}/${done.length + jobs.length}]`;
      if (config.logLevel !== 'silent') tell(oneLine(`${progress} ${trialText(job, result)}`));
    })
    .then(() =>
      pairs.verdict(
        results.filter((each) => 'passed' in each),
        atOnce,
      ),
    )
    .finally(() => live.close());
  for (const [model, why] of pairs.unavailable)
    notes.push(`${model} could not be asked, so its recordings stood in, and every difference counted: ${why}`);

  const heading = {
    id: newRunId(Date.now()),
    series,
    endedAt: new Date().toISOString(),
    isBaseline: flags.setBaseline,
    ...(await checkoutOf(config.cwd, config.env)),
  };
  const { outcome, record } = outcomeOf(plan, results, comparison, store.list(), heading);
  const stopped = record ? undefined : live.pace.stopped;
  const details = [outcomeText(outcome, !!plan.judge), ...noteLines(notes)].join('\n');
  const spent = { calls: live.calls, tokens: live.tokens };
  const result = reportEval({ ...facts, spent, stopped, ...outcome }, details, start, flags.report);
  if (record) {
    store.write({ ...record, status: result.status });
    store.forgetTrials(plan.id);
  }
  for (const fault of store.faults) tell(`! ${fault}`);
  if (flags.json) printJson(result);
  else {
    print(`\n${details}\n`);
    print(`${verdictLine(result)} (${plural(spent.calls, 'call')}, ${plural(spent.tokens, 'token')}).`);
    if (!record) print(`${stopped ? `Stopped: ${oneLine(stopped)}` : 'Errors left cases open'}. Go on with --resume.`);
  }
  return EXIT_CODES[result.status];
}
