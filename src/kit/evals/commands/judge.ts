import path from 'node:path';
import { variablesOf } from '../../../app/config/dotenv.js';
import type { Config } from '../../../app/config/resolve.js';
import { withStore } from '../../../app/open-store.js';
import { startOwnProxy } from '../../../app/own-proxy.js';
import type { RepriseProxy } from '../../../app/proxy.js';
import { countOf } from '../../../app/terminal/counts.js';
import { print, printJson, tell } from '../../../app/terminal/output.js';
import { tellSummary } from '../../../app/terminal/result.js';
import { cassetteName, cassettesUnder, onlyUnder } from '../../../app/terminal/select.js';
import { asRepriseError, RepriseError } from '../../../core/error.js';
import type { Step } from '../../../core/step.js';
import { plural } from '../../../core/text.js';
import { judge, NO_JUDGE } from '../answers/judge.js';
import type { Subject } from '../answers/judge-prompt.js';
import { readRubric } from '../answers/rubric-file.js';
import { agreements, type JudgeResult, labelledCases, recordedCases, stem } from '../eval/judge-cases.js';
import { CONCURRENCY, Pace } from '../eval/pace.js';
import { pacedPost } from '../eval/paced-post.js';
import { agreementText, resultText } from './judge-text.js';

export interface JudgeOptions {
  rubric: string;
  examples?: string;
  concurrency?: string;
  json?: boolean;
}

const RECORD_AGAIN = 'reprise judge, as before, with --mode auto';

/** Examples are written by hand, and an old recording may hold a secret that has become known since. */
function redacted({ conversation, answer, reference }: Subject, proxy: RepriseProxy): Subject {
  const clean = (steps: Step[]): Step[] => steps.map((step) => ({ ...step, text: proxy.redact(step.text) }));
  return { conversation: clean(conversation), answer: clean(answer), reference: reference && clean(reference) };
}

export async function judgeCommand(config: Config, given: string | undefined, options: JudgeOptions): Promise<number> {
  const { judge: model, cwd } = config;
  const { examples, json } = options;
  if (!model) throw new RepriseError('bad_usage', NO_JUDGE);
  if (examples !== undefined && given !== undefined)
    throw new RepriseError('bad_usage', 'Give a cassette or --examples, not both.');
  const concurrency = countOf(options, 'concurrency') ?? CONCURRENCY;
  const rubric = readRubric(options.rubric, cwd);
  const only = cassetteName(config.dir, given);
  const cases =
    examples === undefined
      ? await withStore(config, (store) => recordedCases(store, cassettesUnder(store, only), given), onlyUnder(only))
      : labelledCases(path.resolve(cwd, examples), rubric);
  const env = variablesOf(config);
  const proxy = await startOwnProxy(config);
  proxy.recordAgain = () => RECORD_AGAIN;
  proxy.log?.info({}, `judging ${plural(cases.length, 'answer')} with ${model}, one call each, in ${config.mode} mode`);
  const results: JudgeResult[] = [];
  const pace = new Pace((line) => proxy.log?.info({}, line));
  let failure: RepriseError | undefined;
  let printed = 0;
  await pace
    .each(cases, concurrency, async ({ name, source, subject, labels }, index) => {
      const cassette = encodeURIComponent(`judge/${stem(options.rubric)}/${source}`);
      try {
        const verdict = await judge(
          pacedPost(`${proxy.url}/c/${cassette}`, env, pace),
          model,
          rubric,
          redacted(subject, proxy),
        );
        results[index] = { name, labels, ...verdict };
      } catch (thrown) {
        const { code, message } = asRepriseError(thrown);
        const error = { code, message: proxy.redact(message) };
        if (code === 'bad_verdict' || code === 'cassette_miss') results[index] = { name, labels, error };
        else if (!failure) {
          // Any other fault, such as a wrong key, would only repeat for each case.
          failure = new RepriseError(code, error.message);
          pace.abort(error.message);
        }
      }
      // In the order of the cases, whichever call ends first.
      while (!json && results[printed]) print(resultText(results[printed++] as JudgeResult, rubric));
    })
    .finally(() => proxy.stop());
  if (failure) throw failure;
  const report = proxy.report();
  const count = (passed?: boolean): number => results.filter((each) => each.passed === passed).length;
  const counts = { passed: count(true), failed: count(false), errors: count(undefined) };
  const agreement = examples === undefined ? undefined : agreements(results, rubric);
  const ok = report.ok && !counts.errors && (!!agreement || !counts.failed);
  const lacking = counts.errors ? `, ${counts.errors} without a verdict` : '';
  if (json) printJson({ ok, model, rubric: options.rubric, counts, results, agreement });
  else if (agreement) print(`\n${agreementText(agreement)}\n${plural(results.length, 'example')}${lacking}`);
  else print(`\n${counts.passed} passed, ${counts.failed} failed${lacking}`);
  if (results.some(({ error }) => error?.code === 'bad_verdict'))
    tell('An invalid verdict is recorded like any reply. To ask again, use --mode record.');
  tellSummary(config, report, RECORD_AGAIN);
  return ok ? 0 : 1;
}
