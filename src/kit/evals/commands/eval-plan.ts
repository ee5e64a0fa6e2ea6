import path from 'node:path';
import type { Config } from '../../../app/config/resolve.js';
import { withStore } from '../../../app/open-store.js';
import { type CountFlag, countOf } from '../../../app/terminal/counts.js';
import { cassetteName, cassettesUnder, isUnder } from '../../../app/terminal/select.js';
import { RepriseError } from '../../../core/error.js';
import { pathFrom } from '../../../core/files.js';
import { shellWords } from '../../../core/text.js';
import { withoutCredentials } from '../../../history/command-line.js';
import type { Store } from '../../../store/store.js';
import { isFile } from '../../../trajectory/given-paths.js';
import { type EvalFile, readEvalFile } from '../eval/eval-file.js';
import { DEFAULT_TRIALS } from '../eval/gate.js';
import { type EvalPlan, planOf } from '../eval/plan.js';

type Switch = 'capability' | 'setBaseline' | 'resume' | 'dryRun' | 'live' | 'json';
type Text = 'mcp' | 'model' | 'rubric' | 'baseline' | 'judge' | 'embeddings';
export type EvalFlags = Partial<
  Record<CountFlag | Text, string> & Record<Switch, boolean> & { threshold: number; report: string[] }
>;

export function misuse(message: string): never {
  throw new RepriseError('bad_usage', message);
}

/** A flag overrides the eval file, which overrides the config. */
export const readPlan = (config: Config, names: string[], command: string[], flags: EvalFlags): Promise<EvalPlan> =>
  withStore(config, (store) => planIn(store, config, names, command, flags));

function planIn(store: Store, config: Config, names: string[], command: string[], flags: EvalFlags): EvalPlan {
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
    // The file's `pass` applies only to the file's number of trials.
    pass: countOf(flags, 'pass') ?? (trials && trials !== (file.trials ?? DEFAULT_TRIALS) ? undefined : file.pass),
    minConversations: countOf(flags, 'minConversations') ?? file.minConversations,
    baseline: flags.baseline === undefined ? file.baseline : Number(flags.baseline),
    judge: flags.judge ?? file.judge ?? config.judge,
    embeddings: flags.embeddings ?? file.embeddings ?? config.embeddings,
    threshold: flags.threshold ?? file.threshold ?? config.threshold,
  };
  if (settings.model && flags.setBaseline)
    misuse('A candidate cannot be its own baseline. Use --set-baseline without a model, or give --baseline RATE.');
  const named = shellWords(cassettes.flatMap((name) => name ?? []).sort());
  const words = [
    named || (!command.length && 'all cassettes'),
    flags.rubric && `--rubric ${flags.rubric}`,
    command.length && `-- ${shellWords(withoutCredentials(command))}`,
  ];
  const source = fileName ? pathFrom(config.cwd, fileName) : words.filter(Boolean).join(' ');
  const recorded = { store, under: (name?: string) => cassettesUnder(store, name) };
  return planOf(settings, source, fileName ? path.dirname(fileName) : config.cwd, recorded, config);
}
