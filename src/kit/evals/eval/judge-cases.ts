// What `reprise judge` scores: the last answers of recorded conversations, or examples that a person has scored.
import path from 'node:path';
import { readDocument } from '../../../app/config/document.js';
import { type ErrorCode, RepriseError } from '../../../core/error.js';
import { shown } from '../../../core/files.js';
import { slug } from '../../../core/text.js';
import { validated } from '../../../core/validate.js';
import { isJudging } from '../../../dialects/judging.js';
import type { Store } from '../../../store/store.js';
import { turnsOf } from '../../../trajectory/turns.js';
import { type Agreement, agreementOf, type ScorePair } from '../answers/agreement.js';
import type { Verdict } from '../answers/judge.js';
import type { Subject } from '../answers/judge-prompt.js';
import { lastTurns, subjectOf, type WrittenSubject, writtenSubject } from '../answers/judge-subject.js';
import type { Rubric } from '../answers/rubric.js';

type GivenScores = Record<string, number>;
type Example = WrittenSubject & { name?: string; scores: GivenScores };

interface JudgeCase {
  name: string;
  /** What it comes from, which names the cassette of the judge's call. */
  source: string;
  subject: Subject;
  labels?: GivenScores;
}

export interface JudgeResult extends Partial<Verdict> {
  name: string;
  labels?: GivenScores;
  error?: { code: ErrorCode; message: string };
}

export const stem = (file: string): string => slug(path.parse(file).name) || 'x';

export function recordedCases(store: Store, cassettes: string[], given: string | undefined): JudgeCase[] {
  const cases = cassettes.flatMap((source) =>
    store.files(source).flatMap((file) => {
      const { recordings, location, damage } = store.read(source, file);
      if (damage) throw damage;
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

export function labelledCases(file: string, rubric: Rubric): JudgeCase[] {
  const source = `the examples ${shown(file)}`;
  const refuse = (fault: string): never => {
    throw new RepriseError('bad_config', `In ${source}, ${fault}.`);
  };
  const names = Object.keys(rubric.dimensions);
  return validated<Example[]>('examples', readDocument(file, 'examples'), source).map((example, index) => {
    const unknown = Object.keys(example.scores).find((name) => !names.includes(name));
    if (unknown !== undefined) refuse(`[${index}].scores has "${unknown}", but the rubric has ${names.join(', ')}`);
    if (rubric.needsReference && example.reference === undefined)
      refuse(`[${index}] needs a reference for this rubric`);
    const name = example.name ?? `example ${index + 1}`;
    return { name, source: `examples/${stem(file)}`, subject: writtenSubject(example), labels: example.scores };
  });
}

export const labelOf = (labels: GivenScores | undefined, dimension: string): number | undefined =>
  labels && Object.hasOwn(labels, dimension) ? labels[dimension] : undefined;

export function agreements(results: JudgeResult[], rubric: Rubric): Record<string, Agreement> {
  const entries = Object.keys(rubric.dimensions).map((dimension) => {
    const pairs = results.flatMap(({ labels, scores }): ScorePair[] => {
      const [label, judged] = [labelOf(labels, dimension), scores?.[dimension]?.score];
      return label === undefined || judged === undefined ? [] : [[label, judged]];
    });
    return [dimension, agreementOf(pairs)];
  });
  return Object.fromEntries(entries.filter(([, agreement]) => agreement));
}
