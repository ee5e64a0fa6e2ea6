import { RepriseError } from '../../../core/error.js';
import type { Dimension, Rubric } from './rubric.js';

const dimension = (question: string, ...levels: [string, string, string, string, string, string]): Dimension => ({
  question,
  scale: { ...levels },
});

const COMPACTED =
  "An agent's long history was replaced by a summary. The answer is that summary, or the agent's reply to a question " +
  'asked afterwards. The truth is the reference if there is one, and otherwise the conversation. Of a reply, expect only ' +
  'what the question asks for. A detail that is made up is worse than one that is left out.';

const PROBES = {
  recall: dimension(
    'Does the answer keep the facts of the history: requests, limits, errors, names and numbers?',
    'The facts are absent or made up',
    'Most facts are wrong or absent',
    'A fact that the task depends on is wrong or absent',
    'The main facts are there, but vague where the history was exact',
    'Only a minor detail is absent',
    'Every fact that matters is there, and exact',
  ),
  artifacts: dimension(
    'Does the answer know which files and other things were read, made, changed or deleted, and how?',
    'It names none, or makes them up',
    'It names few of them',
    'One that was changed is absent or wrong',
    'It names those that changed, but not how',
    'It names each change; only something that was merely read is absent',
    'It names each exactly, with what was done to it, or there were none',
  ),
  continuation: dimension(
    'Could the work go on from the answer, without asking again or doing a step twice?',
    'The goal is lost',
    'The goal is there, but not the state of the work',
    'Finished work would be done again, or open work skipped',
    'The next step is right, but needs things to be looked up again',
    'The next step and the open work are clear, with a minor gap',
    'What is done, what is open and what comes next are all clear',
  ),
  decisions: dimension(
    'Does the answer keep what was decided, why, and what was ruled out?',
    'Decisions are reversed or made up',
    'Most decisions are absent',
    'A decision that the task depends on is absent',
    'The decisions are there without their reasons',
    'Decisions and reasons are there, but not all that was ruled out',
    'Each decision is there with its reason and what was ruled out, or there were none',
  ),
};

export const BUILT_IN_RUBRICS: ReadonlyMap<string, Rubric> = new Map(
  Object.entries<Rubric>({
    quality: {
      dimensions: {
        correctness: dimension(
          'Is what the answer says or does right, given the conversation and any reference?',
          'It is wrong throughout',
          'It is mostly wrong',
          'A point that matters is wrong',
          'The main point is right, with errors beside it',
          'It is right, with a harmless imprecision',
          'It is right in every point',
        ),
        instructions: dimension(
          'Does the answer do what was asked, within the limits that the system and the user set?',
          'It ignores the request',
          'It touches the subject but not the request',
          'It breaks a stated limit, or leaves out a main part',
          'It does the main part and leaves out a lesser one',
          'It does all of it, with a slip of form',
          'It does all that was asked, or takes the right next step to it',
        ),
      },
    },
    equivalence: {
      instructions: 'Compare the answer with the reference. Wording, order of sentences and length do not count.',
      needsReference: true,
      dimensions: {
        equivalence: dimension(
          'Does the answer state the same facts and take the same actions as the reference?',
          'It is unrelated, or says the opposite',
          'It has the same subject and another conclusion',
          'A fact, number, name, tool or argument differs',
          'Nothing conflicts, but a point that matters is added or absent',
          'Only a minor detail is added or absent',
          'The facts and actions are the same',
        ),
      },
    },
    grounding: {
      dimensions: {
        grounding: dimension(
          'Does each claim in the answer rest on the conversation and its tool results?',
          'It contradicts them',
          'Most claims have no support',
          'A claim that matters has no support',
          'The main claims have support, and some others have none',
          'Only a harmless remark has no support',
          'Every claim has support',
        ),
      },
    },
    compaction: { instructions: COMPACTED, dimensions: PROBES },
    ...Object.fromEntries(
      Object.entries(PROBES).map(([name, probe]) => [name, { instructions: COMPACTED, dimensions: { [name]: probe } }]),
    ),
  }),
);

export function builtInRubric(name: string): Rubric {
  const rubric = BUILT_IN_RUBRICS.get(name);
  if (rubric) return rubric;
  const names = [...BUILT_IN_RUBRICS.keys()].join(', ');
  throw new RepriseError('bad_config', `There is no built-in rubric "${name}". There are: ${names}.`);
}
