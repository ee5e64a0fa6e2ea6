import { messageOf, RepriseError } from '../core/error.js';
import { isObject, type Json, mapChildren, without } from '../core/json.js';

/** A user's rule, as it stands in the config file. */
export type Rule = { ignorePath: string } | { ignore: string } | { bind: string };

export interface Rules {
  ignore: RegExp[];
  bind: RegExp[];
  isEmpty: boolean;
  /** True if there is an `ignore` or a `bind` rule. */
  hasPatterns: boolean;
  /** Gives the body without its ignored paths. */
  strip(body: Json): Json;
}

export function compilePattern(source: string, where: string): RegExp {
  try {
    return new RegExp(source, 'dgm');
  } catch (error) {
    throw new RepriseError('bad_config', `${where} is not a regular expression: ${messageOf(error)}`);
  }
}

const ANY = Symbol('any child');
const DEEP = Symbol('any depth');
type Segment = string | typeof ANY | typeof DEEP;

function parsePath(path: string, where: string): Segment[] {
  const text = path.replace(/^\$(?=[.[])/, '').replace(/^(?![.[])/, '.');
  const step = /(\.\.|\.)([^.[\]]+)|\[(\*?|\d+)\]|\[(?:"([^"]*)"|'([^']*)')\]/y;
  const segments: Segment[] = [];
  while (step.lastIndex < text.length) {
    const [all, dots, name, index, double, single] = step.exec(text) ?? [];
    if (!all) {
      const example = 'Write it like messages[*].name, or ..trace_id for any depth.';
      throw new RepriseError('bad_config', `${where} is not a JSON path: ${JSON.stringify(path)}. ${example}`);
    }
    const bare = name ?? index;
    if (dots === '..') segments.push(DEEP);
    segments.push(bare === '*' || bare === '' ? ANY : (bare ?? double ?? single ?? ''));
  }
  return segments;
}

function stripper([segment, ...rest]: Segment[]): (value: Json) => Json {
  // An ignored list item leaves a gap, so that the others keep their places.
  const inner = rest.length ? stripper(rest) : (): Json => null;
  const known = new WeakMap<object, Json>();
  const work = (value: Json): Json => {
    if (segment === DEEP) return mapChildren(inner(value), strip);
    if (!rest.length && isObject(value)) return segment === ANY ? {} : without(value, segment as string);
    let index = -1;
    return mapChildren(value, (child, key) => {
      index++;
      return segment === ANY || segment === (Array.isArray(value) ? String(index) : key) ? inner(child) : child;
    });
  };
  const strip = (value: Json): Json => {
    if (typeof value !== 'object' || value === null) return value;
    if (!known.has(value)) known.set(value, work(value));
    return known.get(value) as Json;
  };
  return strip;
}

/** `rules` are the config's, and `ownRules` one test's. */
export function compileRules(rules: readonly Rule[], ownRules: readonly Rule[] = []): Rules {
  const strippers: ((value: Json) => Json)[] = [];
  const compiled: Rules = {
    ignore: [],
    bind: [],
    isEmpty: !rules.length && !ownRules.length,
    hasPatterns: [...rules, ...ownRules].some((rule) => !('ignorePath' in rule)),
    strip: (body) => strippers.reduce((value, strip) => strip(value), body),
  };
  for (const [index, rule] of [...rules, ...ownRules].entries()) {
    const where = index < rules.length ? `rules[${index}] in the config` : `rules[${index - rules.length}] of the test`;
    if ('ignorePath' in rule) strippers.push(stripper(parsePath(rule.ignorePath, where)));
    else if ('ignore' in rule) compiled.ignore.push(compilePattern(rule.ignore, where));
    else compiled.bind.push(compilePattern(rule.bind, where));
  }
  return compiled;
}
