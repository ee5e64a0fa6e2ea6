import { escapePattern } from '../core/edit.js';
import type { Path } from '../wire/json-literals.js';
import type { Difference, WordSwap } from './differences.js';
import type { Rule } from './rules.js';

const MEASURED = /(?:\b(?:pid|port|elapsed|duration|took|latency|uptime)|_(?:ms|ns|at|s|seconds)|[a-z]Ms)\W{0,4}$/i;
const TIME_UNIT = /^ ?(?:[mnµ]?s|secs?|(?:milli)?seconds?)\b/;
/** Last words of keys, in snake case, whose values are new on every run. */
const NOISY_KEY =
  /(?:^|_)(?:(?:request|trace|span|session|run|correlation|conversation)_id|nonce|trace|traceparent|timestamp|(?:created|updated|started)_at|ms|duration|elapsed|latency|pid)$/;
const MOST_RULES = 4;

const isNoisyKey = (key: string): boolean =>
  NOISY_KEY.test(key.replace(/(?<=[a-z])(?=[A-Z])|-/g, '_').toLowerCase()) && !/^max|timeout/.test(key);

/** True for what rounding explains, and a price or a version does not. */
function isJitter(a: string, b: string): boolean {
  const isLong = /\.\d{5}/.test(a) || /\.\d{5}/.test(b);
  return isLong && Math.abs(Number(a) - Number(b)) <= Math.min(0.001, Math.abs(Number(a)) / 1000);
}

/** The action, and a pattern whose group covers both values, if they look like two draws of the same noise. */
function noiseOf({ before, after, recorded: a, present: b }: WordSwap): ['ignore' | 'bind', string] | undefined {
  const both = (pattern: RegExp): boolean => pattern.test(a) && pattern.test(b);
  if (both(/^\d+\.\d+$/) && isJitter(a, b)) {
    // With the leading digits kept, a real change of the value still misses.
    const head = /^\d+\.\d{3}/.exec(a)?.[0];
    return ['ignore', head && b.startsWith(head) ? '\\d+\\.\\d{3}(\\d*)' : '(\\d+\\.\\d+)'];
  }
  if (both(/^[\d.]+m?s$/)) return ['ignore', '([\\d.]+m?s)\\b'];
  if (both(/^[\d.]+$/)) {
    const unit = TIME_UNIT.exec(after)?.[0];
    if (MEASURED.test(before)) return ['ignore', '([\\d.]+)'];
    return unit && /\bin $/.test(before) ? ['ignore', `([\\d.]+)${unit}`] : undefined;
  }
  if (a.length !== b.length || !/\d/.test(a + b)) return undefined;
  if (both(/^[0-9a-f]{4,64}$/)) return ['bind', `([0-9a-f]{${a.length}})\\b`];
  const prefix = /^[A-Za-z]+_/.exec(a)?.[0] ?? '';
  const isMixed = (text: string): boolean =>
    /\d[A-Za-z].*\d|[A-Za-z]\d.*[A-Za-z]|[a-z][A-Z].*[a-z][A-Z]/.test(text.slice(prefix.length));
  if (!both(/^\w{6,64}$/) || !b.startsWith(prefix) || !(isMixed(a) || isMixed(b))) return undefined;
  return ['bind', `(${prefix}\\w{${a.length - prefix.length}})\\b`];
}

/** What keeps a pattern to this use: the word before it, or else that it is a whole value and long enough to be rare. */
function anchorOf({ before, after, recorded }: WordSwap): string | undefined {
  const word = /[A-Za-z_]{2,}[^\w\n]{0,6}$/.exec(before)?.[0];
  if (word) return escapePattern(word);
  return !before && !after && recorded.length >= 8 ? '^' : undefined;
}

const pathText = (path: Path): string =>
  path
    .map((key) => (typeof key === 'number' ? '[*]' : /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`))
    .join('')
    .replace(/^\./, '');

function rulesFor({ patch, swaps, excerpts }: Difference, bound: Set<string>): Rule[] | undefined {
  const [part, ...path] = patch.path;
  if (part !== 'body' || !path.length || patch.op === 'insert' || patch.op === 'remove') return undefined;
  const byPath = [{ ignorePath: pathText(path) }];
  const isNoisy = isNoisyKey(String(path.at(-1)));
  if (!swaps) {
    const { recorded = '', present = '' } = excerpts[0] ?? {};
    return isNoisy || isJitter(recorded, present) ? byPath : undefined;
  }
  const rules: Rule[] = [];
  for (const swap of swaps) {
    if (bound.has(swap.recorded)) continue;
    const [action, source] = noiseOf(swap) ?? [];
    const anchor = anchorOf(swap);
    const isOutsideTalk = patch.op === 'reword' && patch.reading === 'data';
    if (!source || !anchor || (isNoisy && isOutsideTalk)) return isNoisy ? byPath : undefined;
    const pattern = anchor === '^' ? `^${source.replace(/\\b$/, '')}$` : anchor + source;
    rules.push(action === 'bind' ? { bind: pattern } : { ignore: pattern });
    if (action === 'bind') bound.add(swap.recorded);
  }
  return rules;
}

/** Rules that would forgive the differences, if all of them look like noise. The caller checks that they do. */
export function suggestRules(differences: readonly Difference[]): Rule[] | undefined {
  const bound = new Set<string>();
  const rules = new Map<string, Rule>();
  for (const difference of differences) {
    const own = rulesFor(difference, bound);
    if (!own) return undefined;
    for (const rule of own) rules.set(JSON.stringify(rule), rule);
  }
  return rules.size && rules.size <= MOST_RULES ? [...rules.values()] : undefined;
}
