import path from 'node:path';
import type { Config } from '../app/config/resolve.js';
import { withStore } from '../app/open-store.js';
import { RepriseError } from '../core/error.js';
import { pathFrom } from '../core/files.js';
import { shellWords } from '../core/text.js';
import { withoutCredentials } from '../history/command-line.js';
import { type EvalFile, readEvalFile } from '../kit/evals/eval/eval-file.js';
import { DEFAULT_TRIALS } from '../kit/evals/eval/gate.js';
import { type Plan, planOf } from '../kit/evals/eval/plan.js';
import type { Store } from '../store/store.js';
import { isFile } from '../trajectory/given-paths.js';
import { type Count, countOf } from './counts.js';
import { cassetteName, cassettesUnder, isUnder } from './select.js';

type Switch = 'capability' | 'setBaseline' | 'resume' | 'dryRun' | 'live' | 'json';
type Text = 'mcp' | 'model' | 'rubric' | 'baseline' | 'judge' | 'embeddings';
export type EvalFlags = Partial<Record<Count | Text, string> & Record<Switch, boolean> & { threshold: number }>;

export function misuse(message: string): never {
  throw new RepriseError('bad_usage', message);
}

/** A flag, then the eval file, then the config. */
export const readPlan = (config: Config, names: string[], command: string[], flags: EvalFlags): Promise<Plan> =>
  withStore(config, (store) => planIn(store, config, names, command, flags));

function planIn(store: Store, config: Config, names: string[], command: string[], flags: EvalFlags): Plan {
  const isCassette = (name: string): boolean =>
    !/^[./]/.test(name) &&
    !isFile(name) &&
    store.cassettes().some((each) => isUnder(each, cassetteName(config.dir, name)));
  const fileName = names.find((name) => /\.(?:json|ya?ml)$/i.test(name) && !isCassette(name));
  if (fileName && (names.length > 1 || command.length || flags.rubric || flags.capability))
    misuse('An eval file names all its cases, with their kinds and rubrics. Leave out the others.');
  if (command.length && names.length > 1) misuse('A command is compared with one cassette at most.');
  if (flags.baseline !== undefined && !/^(?:0?\.\d+|0|1(?:\.0+)?)$/.test(flags.baseline))
    misuse(`--baseline must be a rate from 0 to 1, not "${flags.baseline}".`);
  const cassettes = fileName ? [] : names.map((name) => cassetteName(config.dir, name));
  const common = { rubric: flags.rubric, kind: flags.capability ? ('capability' as const) : undefined };
  const cases = (cassettes.length ? cassettes : [undefined]).map((cassette) => ({
    cassette,
    command: command.length ? command : undefined,
    ...common,
  }));
  const file: EvalFile = fileName ? readEvalFile(fileName) : { cases };
  const trials = countOf(flags, 'trials');
  const settings: EvalFile = {
    cases: file.cases,
    model: flags.model ?? file.model,
    trials: trials ?? file.trials,
    // The file's k belongs to the file's N.
    pass: countOf(flags, 'pass') ?? (trials && trials !== (file.trials ?? DEFAULT_TRIALS) ? undefined : file.pass),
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
  const source = fileName ? pathFrom(config.cwd, fileName) : words.filter(Boolean).join(' ');
  const shelf = { store, under: (name?: string) => cassettesUnder(store, name) };
  return planOf(settings, source, fileName ? path.dirname(fileName) : config.cwd, shelf, config);
}
