import { escapePattern } from '../core/edit.js';
import type { Path } from '../wire/json-literals.js';
import type { Difference } from './differences.js';
import type { Rule } from './rules.js';

const MEASURED = /(?:pid|port|elapsed|duration|took|time|latency|uptime|\bin)\W{0,4}$|_(?:ms|at|s|seconds)\W{1,4}$/i;
const NOISY_KEY = /(?:^|_|[a-z])(?:[iI]d|[nN]once|[tT]race|[tT]imestamp|[tT]ime|at|At|ms|Ms|[dD]uration|[sS]ession)$/;

const isDecimal = (text: string): boolean => /^\d+\.\d+(?:e-?\d+)?$/.test(text);
const areClose = (a: number, b: number): boolean => Math.abs(a - b) <= Math.max(Math.abs(a), Math.abs(b)) / 1000;

/** A pattern for two values that look like two draws of the same noise. */
function noisePattern(before: string, a: string, b: string): { action: 'ignore' | 'bind'; source: string } | undefined {
  const both = (pattern: RegExp): boolean => pattern.test(a) && pattern.test(b);
  if (isDecimal(a) && isDecimal(b) && areClose(Number(a), Number(b)))
    return { action: 'ignore', source: '\\d+\\.\\d+' };
  if (both(/^[\d.]+(?:ms|s)$/)) return { action: 'ignore', source: '[\\d.]+m?s' };
  if (both(/^[\d.]+$/)) return MEASURED.test(before) ? { action: 'ignore', source: '[\\d.]+' } : undefined;
  if (a.length !== b.length || !/\d/.test(a + b)) return undefined;
  if (both(/^[0-9a-f]{4,64}$/)) return { action: 'bind', source: `[0-9a-f]{${a.length}}` };
  const prefix = /^[A-Za-z]+_/.exec(a)?.[0] ?? '';
  const isMixed = (text: string): boolean =>
    /\d[A-Za-z].*\d|[A-Za-z]\d.*[A-Za-z]|[a-z][A-Z].*[a-z][A-Z]/.test(text.slice(prefix.length));
  if (!both(/^\w{6,64}$/) || !b.startsWith(prefix) || !(isMixed(a) || isMixed(b))) return undefined;
  return { action: 'bind', source: `${prefix}\\w{${a.length - prefix.length}}` };
}

const pathText = (path: Path): string =>
  path
    .map((key) => (typeof key === 'number' ? '[*]' : /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`))
    .join('')
    .replace(/^\./, '');

function rulesFor({ patch, swaps, recorded = '', present = '' }: Difference, bound: Set<string>): Rule[] | undefined {
  const [part, ...path] = patch.path;
  if (part !== 'body' || !path.length || patch.op === 'insert' || patch.op === 'remove') return undefined;
  const key = String(path.at(-1));
  const byPath = [{ ignorePath: pathText(path) }];
  if (!swaps) return NOISY_KEY.test(key) || noisePattern(`${key}:`, recorded, present) ? byPath : undefined;
  const rules: Rule[] = [];
  for (const swap of swaps) {
    if (bound.has(swap.recorded)) continue;
    const noise = noisePattern(swap.before, swap.recorded, swap.present);
    const anchor = /[A-Za-z_]{2,}[^\w\n]{0,6}$/.exec(swap.before)?.[0];
    if (!noise || !anchor)
      return patch.op === 'reword' &&
        patch.reading === 'data' &&
        NOISY_KEY.test(key) &&
        !/^previous|file|store/.test(key)
        ? byPath
        : undefined;
    const pattern = `${escapePattern(anchor)}(${noise.source})`;
    rules.push(noise.action === 'bind' ? { bind: pattern } : { ignore: pattern });
    if (noise.action === 'bind') bound.add(swap.recorded);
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
  return rules.size && rules.size <= 4 ? [...rules.values()] : undefined;
}
