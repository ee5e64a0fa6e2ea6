import { RepriseError } from '../../../core/error.js';
import { at, isObject, numberAt, textAt, tryParse } from '../../../core/json.js';
import type { Post } from '../../../core/post.js';
import { Answer } from '../../../core/step.js';
import { clip, oneLine } from '../../../core/text.js';
import { dialectOf } from '../../../dialects/choose.js';
import { type Subject, systemPrompt, userPrompt, verdictSchema } from './judge-prompt.js';
import { requestFor } from './judge-request.js';
import { routedModel } from './routed-model.js';
import { passMark, type Rubric, SCORES } from './rubric.js';

export const NO_JUDGE =
  'Name the model that judges, with --judge ROUTE:MODEL, REPRISE_JUDGE or "judge" in the config file.';

export interface Verdict {
  /** True if every dimension reached its pass mark. */
  passed: boolean;
  scores: Record<string, { score: number; reason: string }>;
}

function verdictOf({ steps, finish }: Answer, rubric: Rubric, model: string): Verdict {
  const text = steps.flatMap((step) => (step.kind === 'assistant' ? step.text : [])).join('');
  const refuse = (why: string): never => {
    const ending = finish ? ` It ended with "${finish}".` : '';
    const said = text ? ` It said: ${clip(oneLine(text), 200)}` : '';
    throw new RepriseError('bad_verdict', `The judge ${model} gave no valid verdict: ${why}.${ending}${said}`);
  };
  // Servers that ignore the schema pass on a model's code fence.
  const data = tryParse(text.trim().replace(/^```(?:json)?\s(.*)```$/s, '$1'));
  if (!isObject(data)) return refuse(text ? 'its reply is not a JSON object' : 'its reply has no text');
  const extra = Object.keys(data).find((name) => !Object.hasOwn(rubric.dimensions, name));
  if (extra !== undefined) refuse(`the rubric has no dimension "${clip(oneLine(extra), 64)}"`);
  const scores: Verdict['scores'] = {};
  for (const name of Object.keys(rubric.dimensions)) {
    if (at(data, name) === undefined) refuse(`"${name}" is missing`);
    const score =
      SCORES.find((each) => each === numberAt(data, name, 'score')) ??
      refuse(`the score of "${name}" is not a whole number from 0 to 5`);
    scores[name] = { score, reason: textAt(data, name, 'reason')?.trim() || refuse(`"${name}" has no reason`) };
  }
  return { passed: Object.entries(scores).every(([name, { score }]) => score >= passMark(rubric, name)), scores };
}

/** Has `model`, given as `ROUTE:MODEL`, score an answer. A reply that is no valid verdict throws `bad_verdict`. */
export async function judge(post: Post, model: string, rubric: Rubric, subject: Subject): Promise<Verdict> {
  const named = routedModel(model);
  if (!named)
    throw new RepriseError('bad_config', `The judge must be ROUTE:MODEL, as in openai:gpt-5-mini, not "${model}".`);
  if (rubric.needsReference && !subject.reference)
    throw new RepriseError('bad_usage', 'This rubric compares the answer with a reference, and there is none.');
  const { route } = named;
  const { path, body } = await requestFor(route, {
    model: named.model,
    system: systemPrompt(rubric),
    user: userPrompt(subject),
    schema: verdictSchema(rubric),
    temperature: rubric.temperature,
  });
  const answer = new Answer();
  dialectOf({ method: 'POST', route, path }).read(await post(route, path, body), answer);
  return verdictOf(answer, rubric, model);
}
