// Mastra's memory lists recalled messages under their day, each with only its time of day, in UTC:
//   the following messages are from 2027, Jan, 4
//   Message from previous conversation at 6:55 PM: User: …
import { eachMatch } from '../core/edit.js';
import type { Time } from './time.js';

const HEADING = 'the following messages are from ';
const CLOCK = '(?<h>\\d\\d?):(?<min>\\d\\d) (?<half>[AP]M)';
const OF_MESSAGE = new RegExp(`(?<=Message (?:from previous conversation)? at )${CLOCK}(?=: )`, 'g');
const ALONE = new RegExp(`^${CLOCK}$`);

const timeOf = ({ 0: text, index, groups }: RegExpExecArray): Time => ({
  start: index,
  end: index + text.length,
  style: 'time of day',
  fields: { ...groups, utc: 'UTC' },
});

/** The times of the messages that are listed under any of `dates`. */
export function recalledTimes(text: string, dates: readonly Time[]): Time[] {
  const heading = dates.find(({ start }) => text.endsWith(HEADING, start));
  const times: Time[] = [];
  if (heading) eachMatch(OF_MESSAGE, text, (match) => match.index > heading.end && times.push(timeOf(match)));
  return times;
}

/** Reads one of those times again from its text alone. */
export function recalledTime(text: string): Time | undefined {
  const match = ALONE.exec(text);
  return match ? timeOf(match) : undefined;
}
