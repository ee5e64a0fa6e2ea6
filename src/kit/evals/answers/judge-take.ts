import { RepriseError } from '../../../core/error.js';
import type { Post } from '../../../core/post.js';
import { validated } from '../../../core/validate.js';
import type { Trajectory } from '../../../trajectory/trajectory.js';
import { judge, NO_JUDGE, type Verdict } from './judge.js';
import { subjectOf, type WrittenSubject, writtenSubject } from './judge-subject.js';
import type { Rubric } from './rubric.js';
import { builtInRubric } from './rubrics.js';

/** The body of `POST /_reprise/takes/ID/judge`. */
export interface JudgeRequest extends WrittenSubject {
  rubric: string | Rubric;
  model?: string;
}

/** Judges the take's last turn, or the parts that the request gives in its place. A rubric is never read from this machine's files. */
export function judgeTake(
  post: Post,
  { rubric, model, ...written }: JudgeRequest,
  { turns, unread }: Trajectory,
): Promise<Verdict> {
  if (!model) throw new RepriseError('bad_request', NO_JUDGE);
  if (written.answer === undefined && unread.length)
    throw new RepriseError(
      'bad_request',
      `Reprise cannot read ${unread[0]}, which may hold the last answer. Pass \`answer\`.`,
    );
  const checked =
    typeof rubric === 'string' ? builtInRubric(rubric) : validated<Rubric>('rubric', rubric, 'the rubric');
  const last = turns.findLast(({ kind }) => kind === 'model');
  if (written.answer === undefined && !last?.isAnswered) {
    const why = last ? "the model's last turn failed or missed" : 'no model was called in this take';
    throw new RepriseError('bad_request', `There is no answer to judge: ${why}.`);
  }
  return judge(post, model, checked, writtenSubject(written, last && subjectOf(turns, last)));
}
