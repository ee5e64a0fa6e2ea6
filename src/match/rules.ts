import { messageOf, RepriseError } from '../core/error.js';
import { isObject, type Json, mapChildren, tryParse, without } from '../core/json.js';
import { parseExactly, stringifyExactly } from '../wire/json-number.js';
import type { Effect } from './scoped/place-rules.js';
import { resultOf } from './scoped/places.js';
import { ScopedRules } from './scoped/scoped-rules.js';
import { compileTemplate } from './scoped/template.js';

/** Where a rule holds: in the results of a `tool`, in another `place`, or with neither everywhere. */
interface RuleScope {
  tool?: string;
  place?: string;
}

/** An entry of the file that `reprise learn` writes. `form` describes an id or a time, and `separator` a list. */
export interface TemplateRule extends RuleScope {
  template: string;
  form?: string;
  separator?: string;
}

/** A user's rule, as it stands in the config file. */
export type Rule =
  | (RuleScope & ({ ignorePath: string } | { ignore: string } | { bind: string } | { ignoreResult: boolean }))
  | TemplateRule;

export interface Rules {
  ignore: RegExp[];
  bind: RegExp[];
  isEmpty: boolean;
  /** True if an `ignore` or a `bind` rule holds everywhere. */
  hasPatterns: boolean;
  /** Unset if no rule has a scope. */
  scoped?: ScopedRules;
  /** The templates that have not fitted any text so far. */
  unused(): Rule[];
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

/** A tool may return JSON as text, or as a block of text. */
function inResult(strip: (value: Json) => Json): (value: Json) => Json {
  const inText = (value: Json): Json => {
    const parsed = typeof value === 'string' && /^\s*[{[]/.test(value) ? parseExactlyIfJson(value) : undefined;
    return parsed === undefined ? mapChildren(value, inText) : stringifyExactly(strip(parsed));
  };
  return (value) => inText(strip(value));
}

function parseExactlyIfJson(text: string): Json | undefined {
  return tryParse(text) === undefined ? undefined : parseExactly(text);
}

const ACTIONS = ['ignorePath', 'ignore', 'bind', 'ignoreResult', 'template'];

function effectOf(rule: Rule, where: string): Effect | undefined {
  const fault = (what: string): RepriseError => new RepriseError('bad_config', `${where} ${what}.`);
  if (ACTIONS.filter((action) => action in rule).length !== 1)
    throw fault(`must have just one of ${ACTIONS.join(', ')}`);
  if (rule.tool && rule.place) throw fault('must have a "tool" or a "place", not both');
  if ('ignoreResult' in rule && !rule.tool) throw fault('needs a "tool" for "ignoreResult"');
  if ('ignorePath' in rule && rule.place) throw fault('cannot have a "place" beside "ignorePath", which names one');
  if ('template' in rule && !rule.tool && !rule.place) throw fault('needs a "tool" or a "place" for its template');

  if ('ignoreResult' in rule) return rule.ignoreResult ? { ignoresResult: true } : undefined;
  if ('ignorePath' in rule) return { strip: stripper(parsePath(rule.ignorePath, where)) };
  if ('ignore' in rule) return { pattern: compilePattern(rule.ignore, where), kind: 'ignored' };
  if ('bind' in rule) return { pattern: compilePattern(rule.bind, where), kind: 'bound' };
  return { template: compileTemplate(rule.template, rule.form, where), separator: rule.separator };
}

/** Throws for the first rule that has a fault. `source` names their file. */
export function checkRules(rules: readonly Rule[], source: string): void {
  for (const [index, rule] of rules.entries()) effectOf(rule, `rules[${index}] in ${source}`);
}

/** `rules` are the config's and the learnt ones, and `ownRules` one test's. */
export function compileRules(rules: readonly Rule[], ownRules: readonly Rule[] = []): Rules {
  const strippers: ((value: Json) => Json)[] = [];
  const templates = new Map<Effect, Rule>();
  const compiled: Rules = {
    ignore: [],
    bind: [],
    isEmpty: !rules.length && !ownRules.length,
    hasPatterns: false,
    strip: (body) => strippers.reduce((value, strip) => strip(value), body),
    unused: () => [...templates].flatMap(([effect, rule]) => (compiled.scoped?.used.has(effect) ? [] : rule)),
  };
  for (const [index, rule] of [...rules, ...ownRules].entries()) {
    const where = index < rules.length ? `rules[${index}] in the config` : `rules[${index - rules.length}] of the test`;
    const effect = effectOf(rule, where);
    const place = rule.tool ? resultOf(rule.tool) : rule.place;
    if (!effect) continue;
    if (place) {
      compiled.scoped ??= new ScopedRules();
      compiled.scoped.add(place, 'strip' in effect ? { strip: inResult(effect.strip) } : effect);
      if ('template' in effect) templates.set(effect, rule);
    } else if ('strip' in effect) strippers.push(effect.strip);
    else if ('pattern' in effect) {
      compiled[effect.kind === 'bound' ? 'bind' : 'ignore'].push(effect.pattern);
      compiled.hasPatterns = true;
    }
  }
  return compiled;
}
