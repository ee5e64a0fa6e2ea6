import { escapePattern, patternSpans, type Span } from '../core/edit.js';
import type { World } from '../core/exchange.js';
import { at } from '../core/json.js';
import type { Side } from '../match/comparison.js';
import { findPaths, isUnder, normalPath, unusualFolders } from '../match/paths.js';
import type { Rule } from '../match/rules.js';
import type { Path } from '../wire/json-literals.js';
import type { Difference, WordSwap } from './differences.js';
import { NOISES, type Noise, type Values } from './noise.js';
import { drawnName } from './random-names.js';
import { TOOL_NOISE } from './tool-noise.js';

/** A difference in one request, within the text around it. */
interface Spot extends Span {
  text: string;
}
type Spots = readonly [recorded: Spot, present: Spot];
type Worlds = Values['worlds'];

const { raw } = String;
const MOST_RULES = 6;
/** A difference with no rule may quote a value that another binds. More of them than this are a real change. */
const MOST_UNEXPLAINED = 12;
const CONTEXT = 240;
const LONGEST_NOISE = 500;
/** Last words of keys, in snake case, whose values are new on every run. */
const NOISY_KEY =
  /(?:^|_)(?:(?:request|trace|span|session|run|correlation|conversation)_id|nonce|traceparent|timestamp|(?:created|updated|started)_at)$/;
/** Keys that hold any tool's result, or anything said. */
const GENERAL_KEY = /^(?:content|text|output|result|input|value|data|message|prompt|\d+)$/;
/** A bundler names a file after its content. */
const BUNDLE = raw`\b(?:dist|assets|static|chunks)/[\w./-]+\.(?:[cm]?js|css)\b`;
const GAP = raw`(?:[^\p{L}\d\n\\\p{Cc}]|\t|\\[t"]|\p{Cc}\[[\d;]*m){0,12}`;
const WORD = raw`(?<![\p{L}\d\\])\p{L}[\p{L}\d_-]+|(?<=\\[nt]|\[[\d;]*m)\p{L}[\p{L}\d_-]+`;
const LABEL = new RegExp(`(?:${WORD})${GAP}$`, 'u');
/** These say too little alone, so the word before them is taken too. */
const WEAK_LABEL = /^(?:in|at|on|is|to|of|as|by|the|for|and|was|from|with|after|until)(?![\w-])/i;

const isNoisyKey = (key: string): boolean => NOISY_KEY.test(key.replace(/(?<=[a-z])(?=[A-Z])|-/g, '_').toLowerCase());

const pathText = (path: Path): string =>
  path
    .map((key) => (typeof key === 'number' ? '[*]' : /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`))
    .join('')
    .replace(/^\./, '');

/** Each swap in the recorded text, and in that text with all the swaps made. */
function spotsOf(text: string, swaps: readonly WordSwap[]): Spots[] {
  let [changed, done] = ['', 0];
  const places = swaps.map(({ before, recorded, present, after }) => {
    const start = text.indexOf(before + recorded + after, done - before.length) + before.length;
    changed += text.slice(done, start) + present;
    done = start + recorded.length;
    return [start, done, changed.length - present.length, changed.length] as const;
  });
  changed += text.slice(done);
  const spot = (whole: string, start: number, end: number): Spot => {
    const from = Math.max(0, start - CONTEXT);
    return { text: whole.slice(from, end + CONTEXT), start: start - from, end: end - from };
  };
  return places.map(([i, j, m, n]) => [spot(text, i, j), spot(changed, m, n)]);
}

/** What `finds` finds where the difference is. */
function foundAt({ text, start, end }: Spot, finds: Noise['finds']): Span | undefined {
  const spans = typeof finds === 'string' ? patternSpans(new RegExp(finds, 'dgm'), text) : finds(text);
  return spans.find((span) =>
    start < end ? span.start < end && span.end > start : span.start <= end && span.end >= start,
  );
}

const textOf = ({ text }: Spot, { start, end }: Span): string => text.slice(start, end);
const touches = (source: string, spots: Spots): boolean => spots.some((spot) => foundAt(spot, source));

/** What keeps a pattern to this use: the words before it. */
function anchorOf(before: string): string | undefined {
  const last = LABEL.exec(before);
  if (!last) return undefined;
  const earlier = LABEL.exec(before.slice(0, last.index));
  const isPhrase = /^(?:time|id)\b/i.test(last[0]) && /\w $/.test(earlier?.[0] ?? '');
  const start = isPhrase || WEAK_LABEL.test(last[0]) ? earlier?.index : last.index;
  if (start === undefined) return undefined;
  const edge = /^\W?\w$/.test(before.slice(Math.max(0, start - 1), start + 1)) ? raw`\b` : '';
  // Columns are padded to the width of their values.
  return edge + escapePattern(before.slice(start)).replace(/\s{2,}|[^\S ]/g, raw`\s+`);
}

/** A log line's time has no word before it, but brackets or a level. */
function asLogTime(source: string, before: string, after: string): string | undefined {
  if (!source.startsWith(raw`\d+:\d+:`)) return undefined;
  if (before.endsWith('[') && after.startsWith(']')) return raw`\[(${source})\]`;
  const level = raw`\W{1,4}(?:DEBUG|INFO|WARN|ERROR)`;
  return new RegExp(`^${level}`).test(after) ? `(${source})${level}` : undefined;
}

/** `path` is that of the whole value, whose key says what it is if no words before it do. */
function ruleForValue(spots: Spots, worlds: Worlds, path: Path, isText: boolean): Rule | undefined {
  const [recorded, present] = spots;
  const key = String(path.at(-1));
  for (const { action, finds, end = '', fits, standsAlone } of NOISES) {
    const [x, y] = spots.map((spot) => foundAt(spot, typeof finds === 'string' ? finds + end : finds));
    if (!x || !y) continue;
    const [before, after] = [recorded.text.slice(0, x.start), recorded.text.slice(x.end)];
    const isWhole = /^-?$/.test(before) && !after;
    const values = { a: textOf(recorded, x), b: textOf(present, y), before: isWhole ? `${key}:` : before, worlds };
    const fit = values.a !== values.b && fits(values);
    if (!fit) continue;
    const source = fit === true ? (finds as string) : fit;
    const group = source.endsWith(raw`(\d*)`) ? source : `(${source})${end}`;
    const anchor = isText ? anchorOf(before) : undefined;
    let pattern = asLogTime(source, before, after) ?? (anchor && anchor + group);
    if (standsAlone?.(values)) pattern ??= isWhole ? `^${group}$` : raw`\b${group}`;
    if (pattern) return action === 'bind' ? { bind: pattern } : { ignore: pattern };
    const hasOwnKey = isWhole && !GENERAL_KEY.test(key) && !standsAlone;
    return hasOwnKey ? { ignorePath: pathText(path) } : undefined;
  }
  return undefined;
}

/** The names in a path below the machine's own folders. */
function namesAt(spot: Spot, { folders }: World): { names: string[]; isInTemp: boolean } | undefined {
  const span =
    foundAt(spot, (text) => findPaths(text, unusualFolders(folders))) ??
    foundAt(spot, raw`(?<![\w.:/\\-])[\w.-]+(?:/[\w.-]*[\w-])+`);
  if (!span) return undefined;
  const path = normalPath(textOf(spot, span));
  const { cwd = [], root = [], home = [], temp = [] } = folders;
  const [folder = ''] = [...cwd, ...root, ...home, ...temp]
    .filter((each) => isUnder(path, each))
    .sort((a, b) => b.length - a.length);
  return { names: path.slice(folder.length).split('/'), isInTemp: temp.includes(folder) };
}

function rulesForPath([recorded, present]: Spots, [then, now]: Worlds): Rule[] {
  const [a, b] = [namesAt(recorded, then), namesAt(present, now)];
  if (!a || !b) return [];
  return a.names.flatMap((name, index) => {
    const other = b.names.at(index - a.names.length);
    const drawn = other && other !== name ? drawnName(name, other, a.isInTemp) : undefined;
    const parent = a.names[index - 1];
    if (!drawn || (!parent && !drawn.isDistinct)) return [];
    const lead = drawn.isDistinct ? raw`(?<![\w.-])` : raw`${escapePattern(parent as string)}[\\/]+`;
    return [{ bind: raw`${lead}(${drawn.source})(?![\w-])` }];
  });
}

/** Collects the rules for one miss. */
class Suggester {
  readonly rules = new Map<string, Rule>();
  unexplained = 0;
  readonly #patterns = new Set<string>();
  readonly #worlds: Worlds;

  constructor(
    private readonly recorded: Side,
    present: Side,
  ) {
    this.#worlds = [recorded.world, present.world];
  }

  get isHopeless(): boolean {
    return this.unexplained > MOST_UNEXPLAINED || this.rules.size > MOST_RULES;
  }

  /** False if no rule could forgive it. */
  explain({ patch, swaps, excerpts, mayBeSecret }: Difference): boolean {
    const [part, ...path] = patch.path;
    if (part !== 'body' || !path.length || mayBeSecret || (patch.op !== 'set' && patch.op !== 'reword')) return false;
    const byKey = isNoisyKey(String(path.at(-1))) ? [{ ignorePath: pathText(path) }] : [];
    if (patch.op !== 'reword' || !swaps) {
      const { recorded = '', present = '' } = excerpts[0] ?? {};
      const [spots] = spotsOf(recorded, [{ before: '', recorded, present, after: '' }]);
      const rule = byKey[0] ?? ruleForValue(spots as Spots, this.#worlds, path, false);
      // A number may be the quote of a bound value.
      this.#add(rule && 'ignorePath' in rule ? [rule] : []);
    } else if (byKey.length && patch.reading === 'data') this.#add(byKey);
    else {
      for (const spots of spotsOf(String(at(this.recorded.print.body, ...path)), swaps)) {
        if (this.isHopeless || [...this.#patterns].some((source) => touches(source, spots))) continue;
        const rules = this.#rulesFor(spots, path);
        this.#add(rules.length ? rules : byKey, spots[0]);
      }
    }
    return !this.isHopeless;
  }

  #rulesFor(spots: Spots, path: Path): Rule[] {
    if (spots.some(({ start, end }) => end - start > LONGEST_NOISE) || touches(BUNDLE, spots)) return [];
    const known = TOOL_NOISE.find((source) => touches(source, spots));
    if (known) return [{ ignore: known }];
    const named = rulesForPath(spots, this.#worlds);
    const rule = named.length ? undefined : ruleForValue(spots, this.#worlds, path, true);
    return rule ? [rule] : named;
  }

  #add(rules: Rule[], spot?: Spot): void {
    if (!rules.length) this.unexplained++;
    for (const rule of rules) {
      this.rules.set(JSON.stringify(rule), rule);
      if ('ignorePath' in rule) continue;
      this.#patterns.add('bind' in rule ? rule.bind : rule.ignore);
      // A bound value is known wherever it comes again.
      const span = spot && 'bind' in rule && foundAt(spot, rule.bind);
      if (span) this.#patterns.add(raw`\b${escapePattern(textOf(spot, span))}\b`);
    }
  }
}

/** Rules for the differences that look like noise. The caller checks that they forgive all. */
export function suggestRules(differences: readonly Difference[], recorded: Side, present: Side): Rule[] | undefined {
  const suggester = new Suggester(recorded, present);
  const isNoise = differences.every((difference) => suggester.explain(difference));
  return isNoise && suggester.rules.size ? [...suggester.rules.values()] : undefined;
}
