import { describe, expect, test } from 'vitest';
import { ModelComparison } from '../../../../src/kit/evals/verdict/comparison.ts';
import { deviationFinder } from '../../../../src/kit/evals/verdict/deviations.ts';
import { livePair, pairOf } from '../../../../src/kit/evals/verdict/pair.ts';
import { settle } from '../../../../src/kit/evals/verdict/settle.ts';
import { CONVERSATIONS, FAULTS, model, seeded, TEMPERS, TURNS } from './models.mjs';

const RUNS = Number(process.env.SIMULATED_RUNS ?? 50);

const finder = deviationFinder();
const known = new Map();
function find(reference, sample) {
  const row = known.get(reference) ?? new Map();
  if (!row.has(sample)) known.set(reference, row.set(sample, finder(reference, sample)));
  return row.get(sample);
}

/** The steps of `--shadow`, or of `eval --model` with five trials. */
async function verdictOf(command, temper, fault, seed) {
  const random = seeded(seed);
  const [current, candidate] = [model(temper, random), model(temper, random, fault)];
  const both = (question) => ({ current: current(question), candidate: candidate(question) });
  const questions = Array.from({ length: CONVERSATIONS }, () => ({})).flatMap((own, conversation) =>
    Array.from({ length: TURNS }, (_, turn) => ({
      conversation: own,
      name: '',
      asked: '',
      at: { conversation, turn },
    })),
  );
  const comparison = new ModelComparison();
  const ask = (question) => pairOf(find, question.reference, both(question.at));
  for (const question of questions) {
    if (command === 'eval') question.reference = model({ ...temper, errs: 0 }, random)(question.at);
    else {
      const { pair, third } = await livePair(find, both(question.at), () => current(question.at));
      comparison.add(Object.assign(question, { reference: third }), pair);
    }
  }
  for (let trial = 0; command === 'eval' && trial < 5; trial++)
    for (const question of questions) comparison.add(question, await ask(question));
  await settle(comparison, 4, ask);
  return comparison.verdict();
}

async function share(status, ...scenario) {
  const verdicts = [];
  for (let seed = 0; seed < RUNS; seed++) verdicts.push(await verdictOf(...scenario, seed));
  const shareOf = (wanted) => verdicts.filter((each) => each.status === wanted).length / RUNS;
  const further = verdicts.reduce((sum, each) => sum + each.furtherPairs, 0) / RUNS;
  if (process.env.SIMULATED_RUNS)
    console.log(expect.getState().currentTestName, ['passed', 'failed', 'undecided'].map(shareOf), further);
  return shareOf(status);
}

describe.for(['shadow', 'eval'].flatMap((command) => Object.keys(TEMPERS).map((temper) => [command, temper])))(
  '%s, with a %s current model',
  ([command, temper]) => {
    test('it passes against itself 9 times in 10', async () =>
      expect(await share('passed', command, TEMPERS[temper], undefined)).toBeGreaterThanOrEqual(0.9));

    test.for(Object.keys(FAULTS))('%s fails 9 times in 10', async (fault) =>
      expect(await share('failed', command, TEMPERS[temper], FAULTS[fault])).toBeGreaterThanOrEqual(0.9),
    );
  },
);
