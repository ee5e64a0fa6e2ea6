import type { Reply, Request } from '../core/exchange.js';
import { at, isObject, type Json, listAt, without } from '../core/json.js';
import { Answer } from '../core/step.js';
import { eventsOf } from '../wire/event.js';
import { dialectOf } from './choose.js';

export const dataOf = (reply: Reply): Json[] => eventsOf(reply).flatMap(({ data }) => data ?? []);

/** The indexes of a reply's choices after the first. */
export function otherChoices(reply: Reply): Json[] {
  const choices = dataOf(reply).flatMap((data) => [...listAt(data, 'choices'), ...listAt(data, 'candidates')]);
  return [...new Set(choices.map((choice) => at(choice, 'index') ?? 0))].filter((index) => index !== 0);
}

/** A dialect reads the first choice only, so each of the others is given to it as the first. */
function withChoice(data: Json, index: Json): Json {
  const field = at(data, 'choices') ? 'choices' : 'candidates';
  if (!isObject(data) || !data[field]) return data;
  const chosen = listAt(data, field).filter((choice) => (at(choice, 'index') ?? 0) === index);
  return { ...data, [field]: chosen.filter(isObject).map((choice) => without(choice, 'index')) };
}

export function choiceOf({ request, reply }: { request: Request; reply: Reply }, index: Json): Answer {
  const [dialect, answer] = [dialectOf(request), new Answer()];
  for (const data of dataOf(reply)) dialect.read(withChoice(data, index), answer);
  return answer;
}
