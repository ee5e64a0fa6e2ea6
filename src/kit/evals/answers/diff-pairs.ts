import { digest } from '../../../core/digest.js';
import { grouped } from '../../../core/grouped.js';
import type { Step } from '../../../core/step.js';
import { steadySteps, type Thread } from './diff-threads.js';
import { SimilarTexts } from './similar-texts.js';

export type ThreadPair = [before: Thread | undefined, after: Thread | undefined];

interface IndexedThread {
  thread: Thread;
  place: string;
  text: string;
  /** Digests of that text, of the model with its system prompt and tools, and of every step. */
  prompt: string;
  setup: string;
  all: string;
}

/** What opens a thread: all that the user says before the first answer, or the call to an MCP server. */
export function openingOf(steps: Step[]): Step[] {
  const said = steps.filter(({ kind }) => kind !== 'system');
  const end = said.findIndex(({ kind }) => kind !== 'user');
  return end < 0 ? said : said.slice(0, end || (said[0]?.kind === 'call' ? 1 : 0));
}

function entryOf(thread: Thread): IndexedThread {
  const steps = steadySteps(thread);
  const text = openingOf(steps)
    .map(({ name, text }) => `${name ?? ''} ${text}`)
    .join('\n');
  return {
    thread,
    place: `${thread.kind}\0${thread.cassette}`,
    text,
    prompt: digest(text),
    setup: digest(JSON.stringify([thread.models, thread.tools, steps.filter(({ kind }) => kind === 'system')])),
    all: digest(JSON.stringify(steps)),
  };
}

/** True if both end in one and the same recording, so that nobody has answered again. */
export const isOneRecording = ([old, now]: ThreadPair): boolean => !!old?.recording && old.recording === now?.recording;

/** File names follow the prompt and the model, so threads are paired by what they ask, surest first. */
export function pairThreads(before: Thread[], after: Thread[]): ThreadPair[] {
  const [olds, news] = [before.map(entryOf), after.map(entryOf)];
  const free = new Set(olds);
  const partners = new Map<IndexedThread, IndexedThread>();
  const single = (): IndexedThread[] => news.filter((entry) => !partners.has(entry));
  const join = (old: IndexedThread | undefined, now: IndexedThread): void => {
    if (old && !partners.has(now) && free.delete(old)) partners.set(now, old);
  };
  const joinBy = (keyOf: (entry: IndexedThread) => string): void => {
    const groups = grouped([...free].reverse(), keyOf);
    for (const now of single()) join(groups.get(keyOf(now))?.pop(), now);
  };
  const alike = (among: Iterable<IndexedThread>, least: number): { old: IndexedThread; now: IndexedThread }[] => {
    const places = grouped(among, ({ place }) => place);
    return [...grouped(single(), ({ place }) => place)]
      .flatMap(([place, own]) => {
        const index = new SimilarTexts(places.get(place) ?? []);
        return own.flatMap((now, at) =>
          index.alike(now.text, least, at / own.length).map(({ item, score }) => ({ old: item, now, score })),
        );
      })
      .sort((a, b) => b.score - a.score);
  };

  joinBy(({ place, thread, setup, all }) => place + (thread.recording ?? setup + all));
  joinBy(({ place, setup, all }) => place + setup + all);
  joinBy(({ place, prompt, setup }) => place + prompt + setup);
  joinBy(({ place, prompt }) => place + prompt);
  for (const { old, now } of alike(free, 0.3)) join(old, now);
  // A cassette was renamed.
  joinBy(({ thread, prompt }) => thread.kind + prompt);
  const left = grouped(free, ({ place }) => place);
  for (const [place, [now, another]] of grouped(single(), (entry) => entry.place))
    if (now && !another && left.get(place)?.length === 1) join(left.get(place)?.[0], now);
  // A changed request is recorded beside the old one, which stays until it is pruned.
  const superseded = new Set<IndexedThread>();
  const joinBeside = (old: IndexedThread, now: IndexedThread): void => {
    const isRepeat = old.prompt === now.prompt && old.setup === now.setup;
    if (isRepeat || now.thread.kind !== 'model' || partners.has(now)) return;
    partners.set(now, old);
    superseded.add(old);
  };
  const byPrompt = grouped(olds, ({ place, prompt }) => place + prompt);
  for (const now of single()) {
    const own = byPrompt.get(now.place + now.prompt) ?? [];
    for (const old of [...own.filter((each) => !superseded.has(each)), ...own]) joinBeside(old, now);
  }
  for (const { old, now } of alike(olds, 0.7)) joinBeside(old, now);
  const pairs = news.flatMap((now): ThreadPair[] => {
    const old = partners.get(now);
    const isLeftover = old && superseded.has(old) && isOneRecording([old.thread, now.thread]) && old.all === now.all;
    return isLeftover ? [] : [[old?.thread, now.thread]];
  });
  return [...pairs, ...[...free].map((old): ThreadPair => [old.thread, undefined])];
}
