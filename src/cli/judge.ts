import path from 'node:path';
import { type Agreement, agreementOf, type Pair } from '../answers/agreement.js';
import { judge, NO_JUDGE, type Rubric, type Subject, type Verdict } from '../answers/judge.js';
import { lastTurns, subjectOf, type Written, writtenSubject } from '../answers/judge-subject.js';
import { passMark } from '../answers/rubric.js';
import { withStore } from '../app/open-store.js';
import { startOwnProxy } from '../app/own-proxy.js';
import { readDocument } from '../config/document.js';
import { variablesOf } from '../config/dotenv.js';
import type { Config } from '../config/resolve.js';
import { readRubric } from '../config/rubric-file.js';
import { asRepriseError, type ErrorCode, RepriseError } from '../core/error.js';
import { shown } from '../core/files.js';
import { oneLine, plural, slug } from '../core/text.js';
import { isJudging } from '../dialects/judging.js';
import { CONCURRENCY, Pace } from '../eval/pace.js';
import { pacedPost } from '../eval/paced-post.js';
import { schemaFault } from '../schema/validate.js';
import type { Store } from '../store/store.js';
import { turnsOf } from '../trajectory/turns.js';
import { countOf } from './counts.js';
import { print, printJson, table, tell } from './output.js';
import { tellSummary } from './result.js';
import { cassetteName, cassettesUnder } from './select.js';

export interface JudgeOptions {
  rubric: string;
  examples?: string;
  concurrency?: string;
  json?: boolean;
}

type Labels = Record<string, number>;

interface Case {
  name: string;
  /** What it comes from, which names the cassette of the judge's call. */
  source: string;
  subject: Subject;
  labels?: Labels;
}

interface Result extends Partial<Verdict> {
  name: string;
  labels?: Labels;
  error?: { code: ErrorCode; message: string };
}

const stem = (file: string): string => slug(path.parse(file).name) || 'x';

function recordedCases(store: Store, dir: string, given: string | undefined): Case[] {
  const cases = cassettesUnder(store, cassetteName(dir, given)).flatMap((source) =>
    store.files(source).flatMap((file) => {
      const { recordings, location, damage } = store.read(source, file);
      if (damage) throw new RepriseError('cassette_damaged', damage.message);
      const turns = turnsOf(recordings.filter(({ request }) => !isJudging(request)));
      const numbers = new Map(turns.map((turn, index) => [turn, index + 1]));
      return lastTurns(turns).map((turn) => ({
        name: `${shown(location)}, turn ${numbers.get(turn)}`,
        source,
        subject: subjectOf(turns, turn),
      }));
    }),
  );
  if (cases.length) return cases;
  throw new RepriseError('not_found', `There is no model's answer to judge in ${given ?? shown(store.dir)}.`);
}

function labelledCases(file: string, rubric: Rubric): Case[] {
  const refuse = (fault: string): never => {
    throw new RepriseError('bad_config', `In the examples ${shown(file)}, ${fault}.`);
  };
  const document = readDocument(file, 'examples');
  const fault = schemaFault('examples', document);
  if (fault) refuse(fault);
  return (document as (Written & { name?: string; scores: Labels })[]).map((example, index) => {
    const names = Object.keys(rubric.dimensions);
    const unknown = Object.keys(example.scores).find((name) => !names.includes(name));
    if (unknown !== undefined) refuse(`[${index}].scores has "${unknown}", but the rubric has ${names.join(', ')}`);
    if (rubric.needsReference && example.reference === undefined)
      refuse(`[${index}] needs a reference for this rubric`);
    const name = example.name ?? `example ${index + 1}`;
    return { name, source: `examples/${stem(file)}`, subject: writtenSubject(example), labels: example.scores };
  });
}

const labelOf = (labels: Labels | undefined, dimension: string): number | undefined =>
  labels && Object.hasOwn(labels, dimension) ? labels[dimension] : undefined;

function resultText({ name, passed, scores = {}, labels, error }: Result, rubric: Rubric): string {
  if (error) return `! ${oneLine(name)}\n    ${oneLine(error.message.split('\n')[0] ?? '')} [${error.code}]`;
  const rows = Object.entries(scores).map(([dimension, { score, reason }]) => {
    const mark = labels ? `labelled ${labelOf(labels, dimension) ?? '-'}` : `needs ${passMark(rubric, dimension)}`;
    return [`    ${dimension}`, `${score} (${mark})`, reason];
  });
  return `${labels ? '·' : passed ? '✓' : '✗'} ${oneLine(name)}\n${table(rows)}`;
}

function agreements(results: Result[], rubric: Rubric): Record<string, Agreement> {
  const entries = Object.keys(rubric.dimensions).map((dimension) => {
    const pairs = results.flatMap(({ labels, scores }): Pair[] => {
      const [label, judged] = [labelOf(labels, dimension), scores?.[dimension]?.score];
      return label === undefined || judged === undefined ? [] : [[label, judged]];
    });
    return [dimension, agreementOf(pairs)];
  });
  return Object.fromEntries(entries.filter(([, agreement]) => agreement));
}

const percent = (share: number): string => `${Math.round(share * 100)}%`;

const agreementText = (agreement: Record<string, Agreement>): string =>
  table([
    ['DIMENSION', 'EXAMPLES', 'EXACT', 'WITHIN ONE', 'KAPPA', 'BIAS'],
    ...Object.entries(agreement).map(([name, { count, exact, withinOne, kappa, bias }]) => [
      name,
      String(count),
      percent(exact),
      percent(withinOne),
      kappa?.toFixed(2) ?? '-',
      `${bias > 0 ? '+' : ''}${bias.toFixed(2)}`,
    ]),
  ]);

const RECORD_AGAIN = 'reprise judge, as before, with --mode auto';

export async function judgeCommand(config: Config, given: string | undefined, options: JudgeOptions): Promise<number> {
  const { judge: model, cwd } = config;
  const { examples, json } = options;
  if (!model) throw new RepriseError('bad_usage', NO_JUDGE);
  if (examples !== undefined && given !== undefined)
    throw new RepriseError('bad_usage', 'Give a cassette or --examples, not both.');
  const concurrency = countOf(options, 'concurrency') ?? CONCURRENCY;
  const rubric = readRubric(options.rubric, cwd);
  const cases =
    examples === undefined
      ? await withStore(config, (store) => recordedCases(store, config.dir, given))
      : labelledCases(path.resolve(cwd, examples), rubric);
  const env = variablesOf(config);
  const proxy = await startOwnProxy(config);
  proxy.recordAgain = () => RECORD_AGAIN;
  proxy.log?.info({}, `judging ${plural(cases.length, 'answer')} with ${model}, one call each, in ${config.mode} mode`);
  const results: Result[] = [];
  const pace = new Pace((line) => proxy.log?.info({}, line));
  let failure: RepriseError | undefined;
  let printed = 0;
  await pace
    .each(cases, concurrency, async ({ name, source, subject, labels }, index) => {
      const cassette = encodeURIComponent(`judge/${stem(options.rubric)}/${source}`);
      try {
        const verdict = await judge(pacedPost(`${proxy.url}/c/${cassette}`, env, pace), model, rubric, subject);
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
      while (!json && results[printed]) print(resultText(results[printed++] as Result, rubric));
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
