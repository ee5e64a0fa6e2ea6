// All that an exchange says, for `show`, `diff`, assertions and the viewer. A dialect's own steps say less: what matches
// and what a file is called depend on them, so they stay as they are.
import type { Reply, Request } from '../core/exchange.js';
import { at, type Json, textAt } from '../core/json.js';
import type { Step } from '../core/step.js';
import { choiceOf, dataOf, otherChoices } from './choices.js';
import { dialectOf, isGeneration } from './choose.js';
import { answerOf, stepsOf } from './conversation.js';
import type { Dialect } from './dialect.js';
import { unusualEnding } from './endings.js';
import { errorIn, errorMessageIn } from './failure.js';

/** A page or a file that a reply cites. */
export interface Source {
  title?: string;
  url?: string;
  quote?: string;
}

export interface Choice {
  answer: Step[];
  /** How it ended, in words, unless that was in the ordinary way. */
  ending?: string;
}

export interface ReplyTranscript extends Choice {
  /** The choices after the first, if several were asked for. */
  alternatives?: Choice[];
  sources?: Source[];
  /** The message of the provider's error. */
  error?: string;
}

function inFull(steps: Step[], { splitsText }: Dialect): Step[] {
  const whole: Step[] = [];
  for (const { full, ...step } of steps) {
    step.text = full ?? step.text;
    const last = whole.at(-1);
    if (splitsText && step.kind === 'assistant' && last?.kind === 'assistant') last.text += step.text;
    else if (step.text || step.kind === 'call' || step.kind === 'result') whole.push(step);
  }
  return whole;
}

/** Gives the steps of requests. Each repeats the history, whose messages are read only once and so share their steps. */
export function requestReader(): (request: Request) => Step[] {
  const byDialect = new Map<string, Map<Json, Step[]>>();
  function read(message: Json, dialect: Dialect): Step[] {
    const known = byDialect.get(dialect.name) ?? new Map<Json, Step[]>();
    const steps =
      known.get(message) ?? inFull([...dialect.steps(message), ...(dialect.extraSteps?.(message) ?? [])], dialect);
    byDialect.set(dialect.name, known.set(message, steps));
    return steps;
  }
  // Only the system prompt, which is no message, can still have `full`.
  return (request) => stepsOf(request, read).map((step) => (step.full ? { kind: step.kind, text: step.full } : step));
}

/** What is at dotted paths without list positions. */
function valuesAt(events: Json[], paths: string[] = []): Json[] {
  const open = (values: Json[], key: string): Json[] => values.flatMap((value) => at(value, key) ?? []);
  return paths.flatMap((path) => path.split('.').reduce(open, events));
}

function sourceOf(citation: Json): Source {
  if (typeof citation === 'string') return { url: citation };
  const first = (...keys: string[]): string | undefined => keys.map((key) => textAt(citation, key)).find(Boolean);
  return {
    title: first('title', 'document_title', 'filename', 'fileSearchStore'),
    url: first('url', 'uri'),
    quote: first('cited_text', 'snippet', 'content', 'text'),
  };
}

/** A stream repeats its sources, and Perplexity lists each once in full and once as a bare URL. */
function sourcesIn(citations: Json[]): Source[] {
  const sources = [...new Map(citations.map(sourceOf).map((each) => [JSON.stringify(each), each])).values()];
  const described = new Set(sources.flatMap(({ title, url, quote }) => (title || quote ? url : [])));
  return sources.filter(({ title, url, quote }) => title || quote || (url && !described.has(url)));
}

function errorOf(reply: Reply, dialect: Dialect): string | undefined {
  const events = dataOf(reply);
  if (reply.status < 400) return isGeneration(dialect) ? errorMessageIn(events.find(errorIn)) : undefined;
  return errorMessageIn(events[0]) ?? (reply.frames.length ? `status ${reply.status}` : undefined);
}

const ifAny = <T>(list: T[]): T[] | undefined => (list.length ? list : undefined);

export function replyTranscript(exchange: { request: Request; reply: Reply }): ReplyTranscript {
  const { request, reply } = exchange;
  const [dialect, { blocks, finish }] = [dialectOf(request), answerOf(exchange)];
  const events = reply.status < 300 ? dataOf(reply) : [];
  const others = isGeneration(dialect) ? otherChoices(reply).map((index) => choiceOf(exchange, index)) : [];
  return {
    answer: inFull(blocks, dialect),
    ending: unusualEnding(finish, valuesAt(events, dialect.endingDetails)),
    alternatives: ifAny(
      others.map((other) => ({ answer: inFull(other.blocks, dialect), ending: unusualEnding(other.finish) })),
    ),
    sources: ifAny(sourcesIn(valuesAt(events, dialect.citations))),
    error: errorOf(reply, dialect),
  };
}
