import type { Step } from '../core/step.js';
import { steadySteps, type Thread } from './diff-threads.js';

export type Pair = [before: Thread | undefined, after: Thread | undefined];

interface Entry {
  thread: Thread;
  place: string;
  prompt: string;
  setup: string;
  all: string;
  words: Set<string>;
}

/** What opens a thread: all that the user says before the first answer, or the call to an MCP server. */
export function openingOf(steps: Step[]): Step[] {
  const said = steps.filter(({ kind }) => kind !== 'system');
  const end = said.findIndex(({ kind }) => kind !== 'user');
  return end < 0 ? said : said.slice(0, end || (said[0]?.kind === 'call' ? 1 : 0));
}

function entryOf(thread: Thread): Entry {
  const steps = steadySteps(thread);
  const prompt = openingOf(steps)
    .map(({ name, text }) => `${name ?? ''} ${text}`)
    .join('\n');
  return {
    thread,
    place: `${thread.kind}\0${thread.cassette}`,
    prompt,
    setup: JSON.stringify([thread.models, thread.tools, steps.filter(({ kind }) => kind === 'system')]),
    all: JSON.stringify(steps),
    words: new Set(prompt.toLowerCase().match(/\p{sc=Han}|[\p{L}\p{N}]+/gu)),
  };
}

function likeness(a: Entry, b: Entry): number {
  if (a.prompt === b.prompt) return 1;
  let shared = 0;
  for (const word of a.words) if (b.words.has(word)) shared++;
  return shared / (a.words.size + b.words.size - shared || 1);
}

function grouped(entries: Iterable<Entry>, keyOf: (entry: Entry) => string): Map<string, Entry[]> {
  const groups = new Map<string, Entry[]>();
  for (const entry of entries) {
    const key = keyOf(entry);
    if (!groups.get(key)?.push(entry)) groups.set(key, [entry]);
  }
  return groups;
}

/** File names follow the prompt and the model, so threads are paired by what they ask, surest first. */
export function pairThreads(before: Thread[], after: Thread[]): Pair[] {
  const [olds, news] = [before.map(entryOf), after.map(entryOf)];
  const free = new Set(olds);
  const partners = new Map<Entry, Entry>();
  const single = (): Entry[] => news.filter((entry) => !partners.has(entry));
  const join = (old: Entry | undefined, now: Entry): void => {
    if (old && !partners.has(now) && free.delete(old)) partners.set(now, old);
  };
  const joinBy = (keyOf: (entry: Entry) => string): void => {
    const groups = grouped(free, keyOf);
    for (const now of single()) join(groups.get(keyOf(now))?.shift(), now);
  };
  const alike = (among: Iterable<Entry>, least: number): { old: Entry; now: Entry }[] => {
    const places = grouped(among, ({ place }) => place);
    return single()
      .flatMap((now) =>
        (places.get(now.place) ?? [])
          .map((old) => ({ old, now, score: likeness(old, now) }))
          .filter(({ score }) => score >= least),
      )
      .sort((a, b) => b.score - a.score);
  };

  joinBy(({ place, setup, all }) => place + setup + all);
  joinBy(({ place, prompt, setup }) => place + prompt + setup);
  joinBy(({ place, prompt }) => place + prompt);
  for (const { old, now } of alike(free, 0.3)) join(old, now);
  // A cassette was renamed.
  joinBy(({ thread, prompt }) => thread.kind + prompt);
  const left = grouped(free, ({ place }) => place);
  for (const [place, [now, another]] of grouped(single(), (entry) => entry.place))
    if (now && !another && left.get(place)?.length === 1) join(left.get(place)?.[0], now);
  // `auto` records a changed request beside the old one, which stays until it is pruned.
  for (const { old, now } of alike(olds, 0.7)) {
    const isRepeat = old.prompt === now.prompt && old.setup === now.setup;
    if (!isRepeat && now.thread.kind === 'model' && !partners.has(now)) partners.set(now, old);
  }
  return [
    ...news.map((now): Pair => [partners.get(now)?.thread, now.thread]),
    ...[...free].map((old): Pair => [old.thread, undefined]),
  ];
}
