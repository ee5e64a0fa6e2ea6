import path from 'node:path';
import type { Config } from '../../../app/config/resolve.js';
import { digest, shortHash } from '../../../core/digest.js';
import { messageOf, RepriseError } from '../../../core/error.js';
import type { Recording, Request } from '../../../core/exchange.js';
import { isItemList, mapChildren } from '../../../core/json.js';
import { Memo } from '../../../core/memo.js';
import { type Step, totalOf } from '../../../core/step.js';
import { sumOf } from '../../../core/sum.js';
import { shellWords } from '../../../core/text.js';
import { answerOf } from '../../../dialects/conversation.js';
import { isJudging } from '../../../dialects/judging.js';
import { withoutCredentials } from '../../../history/command-line.js';
import type { CaseKind } from '../../../history/evals.js';
import type { Store } from '../../../store/store.js';
import { turnsOf } from '../../../trajectory/turns.js';
import { ROUTES } from '../../../upstream/routes.js';
import { whyNotTwice } from '../answers/eligibility.js';
import { DEFAULT_THRESHOLD } from '../answers/meaning.js';
import { retarget } from '../answers/retarget.js';
import { routedModel } from '../answers/routed-model.js';
import type { Rubric } from '../answers/rubric.js';
import { readRubric } from '../answers/rubric-file.js';
import { type Assertion, brokenAssertions } from './assertions.js';
import type { EvalFile, EvalFileCase } from './eval-file.js';
import { DEFAULT_TRIALS, defaultPass } from './gate.js';

export interface EvalCase {
  name: string;
  kind: CaseKind;
  key: string;
  /** The same for each turn of one conversation. */
  conversation: string;
  subject: { request: Request } | { command: string[]; cassette?: string };
  /** The request as it was recorded. If it is given, the case has no verdict of its own: the two models are compared. */
  current?: Request;
  /** What was recorded. */
  reference?: { steps: Step[]; finish?: string };
  /** About how many calls and tokens one trial takes. Unknown for a command with no cassette. */
  cost?: { calls: number; tokens: number };
  diff: boolean;
  rubric?: Rubric;
  assertions: Assertion[];
}

export interface EvalPlan extends Omit<EvalFile, 'cases'> {
  /** Trials of another plan cannot be resumed. */
  id: string;
  series: string;
  /** The series of the same cases on the recorded models. */
  currentSeries: string;
  trials: number;
  pass: number;
  cases: EvalCase[];
  /** Recorded generations that are not HTTP requests with JSON, or that would act again at the provider. */
  skipped: number;
}

export interface CassetteSource {
  store: Store;
  /** The cassette of that name and those below it; without a name, all. */
  under(name?: string): string[];
}

const NOTHING = {
  turns: [],
  calls: [],
  handoffs: [],
  answer: null,
  tokens: { input: 0, output: 0 },
  snapshot: '',
  unread: [],
};

function refuse(message: string): never {
  throw new RepriseError('bad_config', message);
}

const keyOf = (value: unknown): string => shortHash(JSON.stringify(value), 16);

const digests = new Memo<string>();

/** Each turn repeats the messages before it, which are hashed only once. */
function caseKey({ subject, kind, conversation, current, ...rest }: Omit<EvalCase, 'key'>): string {
  if (!('request' in subject)) return keyOf([subject, rest]);
  const body = mapChildren(subject.request.body, (value) =>
    isItemList(value) ? digest(value.map((item) => digests.get(item, () => keyOf(item))).join()) : value,
  );
  return keyOf([{ ...subject.request, body }, rest]);
}

function generations({ store, under }: CassetteSource, name?: string): { name: string; recordings: Recording[] }[] {
  return under(name).flatMap((cassette) =>
    store.files(cassette).map((file) => {
      const { recordings, damage } = store.read(cassette, file);
      // The damage's own error would exit with 1, which means that the gate failed.
      if (damage) refuse(damage.message);
      const turns = turnsOf(recordings);
      return {
        name: `${cassette}/${path.basename(file, '.json')}`,
        recordings: recordings.filter(
          ({ request }, index) => turns[index]?.kind === 'model' && turns[index].isAnswered && !isJudging(request),
        ),
      };
    }),
  );
}

const recorded = (recordings: Recording[]): Pick<EvalCase, 'reference' | 'cost'> => ({
  reference: {
    steps: recordings.flatMap((each) => answerOf(each).steps),
    finish: answerOf(recordings.at(-1) as Recording).finish,
  },
  cost: {
    calls: recordings.length,
    tokens: sumOf(recordings, ({ tokens }) => totalOf(tokens)),
  },
});

/** Everything that can be refused is refused here, before a call is paid for. `folder` is where rubrics are. */
export function planOf(
  file: EvalFile,
  source: string,
  folder: string,
  cassettes: CassetteSource,
  config: Config,
): EvalPlan {
  const { model, trials = DEFAULT_TRIALS, pass = defaultPass(trials), judge, embeddings, threshold } = file;
  if (pass > trials) refuse(`A case cannot pass ${pass} of ${trials} trials. Lower --pass, or raise --trials.`);
  for (const [option, target] of Object.entries({ judge, embeddings }))
    if (target && !routedModel(target)) refuse(`--${option} must be ROUTE:MODEL, not "${target}".`);
  const checkRoute = (target = ''): void => {
    const route = routedModel(target)?.route;
    if (route && !ROUTES.has(route) && !Object.hasOwn(config.upstream, route))
      refuse(`"${target}" names the unknown route "${route}". Mend it, or add --upstream ${route}=URL.`);
  };
  let skipped = 0;

  function casesOf(entry: EvalFileCase, where: string): Omit<EvalCase, 'key'>[] {
    const { kind = 'regression', command, cassette, turn, assert: assertions = [] } = entry;
    const rubric = entry.rubric ? readRubric(entry.rubric, folder) : undefined;
    const hasReference = !command || cassette !== undefined;
    const diff = entry.diff ?? (hasReference && !rubric && !assertions.length);
    if (rubric && !judge) refuse(`${where} has a rubric, but no judge. Add --judge ROUTE:MODEL.`);
    if (rubric) checkRoute(judge);
    if (diff) for (const helper of [embeddings, judge]) checkRoute(helper);
    if ((diff || rubric?.needsReference) && !hasReference) refuse(`${where} needs a cassette to compare with.`);
    if (!command && !diff && !rubric && !assertions.length) refuse(`${where} checks nothing.`);
    if (command && model) refuse(`${where} is a command, which chooses its own model. Leave out "${model}".`);
    if (command && turn !== undefined) refuse(`${where} is a command, so it cannot have a turn.`);
    try {
      brokenAssertions(NOTHING, assertions);
    } catch (error) {
      refuse(`${where} has an assertion that cannot be made. ${messageOf(error)}`);
    }
    const checks = { kind, diff, rubric, assertions };
    const isCompared = !!model && file.pass === undefined && kind === 'regression' && !rubric && !assertions.length;
    const files = hasReference ? generations(cassettes, cassette) : [];
    if (command) {
      const all = files.flatMap(({ recordings }) => recordings).sort((a, b) => a.world.now - b.world.now);
      const name = entry.name ?? shellWords(withoutCredentials(command));
      const own = { name, conversation: name, subject: { command, cassette } };
      if (!hasReference) return [{ ...own, ...checks }];
      return all.length ? [{ ...own, ...recorded(all), ...checks }] : [];
    }
    const found = files.flatMap(({ name, recordings }) =>
      recordings.flatMap((recording, index) => {
        if (turn !== undefined && turn !== index + 1 && turn !== index - recordings.length) return [];
        const { method, form, route } = recording.request;
        const isJson = method === 'POST' && form === 'json';
        const request =
          isJson && model ? retarget(recording.request, model, Object.keys(config.upstream)) : recording.request;
        if (!isJson || whyNotTwice(request, request.route !== route)) {
          skipped++;
          return [];
        }
        const names = { name: `${name} turn ${index + 1}`, conversation: name };
        const current = isCompared ? recording.request : undefined;
        return [{ ...names, subject: { request }, current, ...recorded([recording]), ...checks }];
      }),
    );
    if (!entry.name) return found;
    return found.map((each) => ({ ...each, name: `${entry.name}${found.length > 1 ? `: ${each.name}` : ''}` }));
  }

  const cases = file.cases.flatMap((entry, index) => {
    const where = file.cases.length > 1 ? `Case ${index + 1} of ${source}` : `The case of ${source}`;
    const own = casesOf(entry, where);
    if (!own.length) {
      const place = file.cases.length > 1 ? `for case ${index + 1} of ${source}` : `in ${source}`;
      const what = entry.turn === undefined ? 'answer of a model' : `turn ${entry.turn}`;
      throw new RepriseError(
        'not_found',
        `There is no recorded ${what}${skipped ? ' that can be sent again' : ''} ${place}. See what there is with: reprise show`,
      );
    }
    return own.map((each) => ({ ...each, key: caseKey(each) }));
  });
  const names = new Set<string>();
  for (const { name } of cases) {
    if (names.has(name)) refuse(`Two cases of ${source} are called "${name}". Give each a name of its own.`);
    names.add(name);
  }
  // Rates that were measured in different ways cannot be pooled.
  const measures = [
    ...(cases.some(({ rubric, diff }) => rubric || (diff && judge)) ? [`judged by ${judge}`] : []),
    ...(embeddings && cases.some(({ diff }) => diff)
      ? [`by ${embeddings} from ${threshold ?? DEFAULT_THRESHOLD}`]
      : []),
  ];
  const currentSeries = [source, ...measures].join(', ');
  const series = model ? [`${source} on ${model}`, ...measures].join(', ') : currentSeries;
  const keys = cases.map(({ key, current }) => (current ? `${key} compared` : key));
  const id = keyOf([series, trials, judge, embeddings, threshold, config.upstream, keys]);
  return { ...file, id, series, currentSeries, trials, pass, cases, skipped };
}
