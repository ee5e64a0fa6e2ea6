import type { Recording } from '../../core/exchange.js';
import { at, type Json, listAt, mapStrings, tryParse } from '../../core/json.js';
import { PLACEHOLDER } from '../../core/placeholder.js';
import type { Redactor } from '../../redact/redactor.js';
import { isCredentialHeader } from '../../redact/sources.js';

/** A secret that redaction would take out today. */
export interface Leak {
  /** Where it is and of what kind, without any of its characters. */
  words: string;
  secret?: string;
}

/**
 * The differing values, as pairs. Redaction returns unchanged objects as they are, so shared history is skipped at
 * once.
 */
function changed(before: unknown, after: unknown): [unknown, unknown][] {
  if (before === after) return [];
  if (typeof before !== 'object' || typeof after !== 'object' || !before || !after) return [[before, after]];
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length)
    return before.flatMap((item, at) => changed(item, after[at]));
  const [old, now] = [Object.entries(before), Object.entries(after)];
  if (old.length !== now.length || old.some(([key], at) => key !== now[at]?.[0])) return [[before, after]];
  return old.flatMap(([, value], at) => changed(value, now[at]?.[1]));
}

/** The placeholders that redaction added. */
function added(before: unknown, after: unknown): string[] {
  const counts = new Map<string, number>();
  const count = (value: unknown, step: number): void => {
    for (const each of JSON.stringify(value ?? null).match(PLACEHOLDER) ?? [])
      counts.set(each, (counts.get(each) ?? 0) + step);
  };
  for (const [old, now] of changed(before, after)) {
    count(now, 1);
    count(old, -1);
  }
  return [...counts].flatMap(([placeholder, count]) => (count > 0 ? [placeholder] : []));
}

const KINDS: Record<string, string> = { secret: 'a match of a --redact pattern', binary: 'a secret in binary data' };

function leaksOf(place: string, before: unknown, after: unknown, redactor: Redactor): Leak[] {
  return added(before, after).map((placeholder) => {
    const name = placeholder.slice('REDACTED__'.length, -2);
    const kind = /^([a-z_]+)_[0-9a-f]{8}$/.exec(name)?.[1];
    const what = KINDS[kind ?? name] ?? (kind ? `a ${kind.replace('_', ' ')}` : `the value of ${name}`);
    return { words: `${place}: ${what}`, secret: redactor.reveal(placeholder) };
  });
}

const leaksInStrings = (place: string, value: Json, redactor: Redactor): Leak[] =>
  leaksOf(
    place,
    value,
    mapStrings(value, (text) => redactor.text(text)),
    redactor,
  );

export function leaksInRecording(recording: Recording, redactor: Redactor): Leak[] {
  const { id, request, reply, origin = '', aliases = {}, told = [], world } = recording;
  const inText = (place: string, value: Json): Leak[] => leaksInStrings(`exchange ${id}, ${place}`, value, redactor);
  const headers = [...Object.entries(request.headers), ...Object.entries(reply.headers)]
    .filter(([name, value]) => isCredentialHeader(name) && value && !value.includes('REDACTED__'))
    .map(([name, secret]) => ({ words: `exchange ${id}, header ${name}: a credential`, secret }));
  redactor.modelValues.adopt(recording.modelWrote);
  return [
    ...leaksOf(`exchange ${id}, request`, request, redactor.request(request), redactor),
    ...leaksOf(`exchange ${id}, reply`, reply.frames, redactor.reply(reply, request).frames, redactor),
    ...headers,
    ...inText('reply headers', reply.headers),
    ...inText(
      "a fork's results",
      told.map(({ text }) => text),
    ),
    ...inText('origin, folders or aliases', [origin, aliases, world.folders as Json]),
  ];
}

/** A file of format 1 repeats each reply in a `view`, which is in no recording that is read from it. */
export const leaksInViews = (text: string, redactor: Redactor): Leak[] =>
  listAt(tryParse(text), 'exchanges').flatMap((each) =>
    leaksInStrings(`exchange ${at(each, 'id')}, view`, at(each, 'view') ?? null, redactor),
  );

/** For a file that cannot be read as a trajectory. */
export const leaksInText = (text: string, redactor: Redactor): Leak[] =>
  text.split('\n').flatMap((line, index) => leaksOf(`line ${index + 1}`, line, redactor.text(line), redactor));
