import { applyEdits, type Edit, patternSpans } from '../core/edit.js';
import { type Json, mapStrings } from '../core/json.js';
import { isOpaqueKey } from '../core/opaque-keys.js';
import { PLACEHOLDER } from '../core/placeholder.js';
import { isEncoded } from '../core/text.js';
import type { TextKind } from '../wire/reply-text.js';
import { isExampleKey } from './example-keys.js';
import { findKnown, type Known, known, withRoom } from './known.js';
import type { Learned } from './learned.js';
import type { ModelValues } from './model-values.js';
import type { Placeholders } from './placeholders.js';
import { isGenerated, looksRandom } from './randomness.js';
import { type Found, findShapes, isBase64, longRuns, SHORTEST_SECRET } from './shapes.js';
import { findShort } from './short-secrets.js';
import { binaryText } from './texts.js';
import { namedValues } from './user-patterns.js';

export interface Search {
  /** Takes each new secret that only its surroundings give away. */
  labelled?: Set<string>;
  /** Secrets to hide even with no label. */
  learned?: Learned;
  /** A reply's list items come with their index for a field. This says whether their list has a secret's label. */
  isListed?: (item: string) => boolean;
}

/** What all the finders of a process have in common. */
interface Shared {
  fixed: Known[];
  /** Variables' secrets that could be ordinary words. */
  short: Known[];
  /** What replies have handed out. */
  issued: Known[];
  patterns: RegExp[];
  placeholders: Placeholders;
  modelValues: ModelValues;
}

/** Finds the secrets in a text, bytes or a JSON value, and puts placeholders in their places. */
export class Finder {
  constructor(
    readonly shared: Shared,
    readonly credentials: Known[] = [],
  ) {}

  isNew(secret: string): boolean {
    if (secret.length < SHORTEST_SECRET || secret.includes('REDACTED__')) return false;
    const isIt = (each: Known): boolean => each.secret === secret;
    return (
      ![this.credentials, this.shared.fixed, this.shared.issued].some((list) => list.some(isIt)) &&
      !isExampleKey(secret)
    );
  }

  knowing(secret: string): Finder {
    return new Finder(this.shared, [...withRoom(this.credentials), known(secret)]);
  }

  /** An earlier request may have shown it, and replay can find that quote only of a labelled value. */
  noteIssued(secret: string, labelled: Set<string>): void {
    if (!this.isNew(secret)) return;
    this.shared.issued = [...withRoom(this.shared.issued), known(secret)];
    if (!looksRandom(secret)) return;
    this.shared.placeholders.of(secret, isGenerated(secret) ? 'token' : 'password');
    labelled.add(secret);
  }

  text(text: string, learned?: Learned, kind: TextKind = 'plain'): string {
    return applyEdits(text, this.#edits(text, kind, { learned }));
  }

  binary(base64: string, learned?: Learned): string {
    const bytes = binaryText(base64);
    const clean = this.text(bytes, learned);
    // Matching does not look inside base64, so here every secret gets the same placeholder.
    return clean === bytes
      ? base64
      : Buffer.from(clean.replace(PLACEHOLDER, 'REDACTED__binary__'), 'latin1').toString('base64');
  }

  /** For the strings of one value or reply, in order. `named` are whole ones that the user's patterns have found. */
  editor(search: Search, named?: Set<unknown>): (text: string, kind: TextKind, field?: string) => Edit[] {
    let name = '';
    return (text, kind, field = '') => {
      // In a list of variables or headers, a value's label is the `name` before it.
      let label = field === 'value' ? name : field;
      if (search.isListed && /^\d+$/.test(field) && search.isListed(text)) label = 'secret';
      if (field) name = field === 'name' ? text : '';
      return this.#edits(text, kind, search, label, named);
    };
  }

  value(value: Json, field: string, search: Search): Json {
    const edits = this.editor(
      search,
      namedValues(this.shared.patterns, () => [JSON.stringify({ [field]: value })]),
    );
    const change = (text: string, key: string): string =>
      key === 'base64'
        ? this.binary(text, search.learned)
        : applyEdits(text, edits(text, isOpaqueKey(key) ? 'opaque' : 'plain', key));
    return mapStrings(value, change, field);
  }

  /** A real key's shape is hidden whoever wrote it. */
  #isModels(text: string, { start, end, isLabelled }: Found): boolean {
    const value = text.slice(start, end);
    return (isLabelled || isExampleKey(value)) && !value.includes('REDACTED__') && this.shared.modelValues.has(value);
  }

  #edits(text: string, kind: TextKind, { labelled, learned }: Search, field?: string, named?: Set<unknown>): Edit[] {
    const { fixed, short, issued, patterns, placeholders } = this.shared;
    const found = kind === 'opaque' ? [] : short.flatMap((each) => findShort(text, field ?? '', each));
    if (text.length < SHORTEST_SECRET && !patterns.length) return placeholders.edits(text, found);
    const runs = longRuns(text);
    for (const list of [fixed, this.credentials, issued]) {
      for (const each of list) findKnown(text, runs.joined, each, found);
    }
    if (kind !== 'opaque') {
      for (const shape of findShapes(text, runs, field)) {
        if (this.#isModels(text, shape)) continue;
        found.push(shape);
        const secret = shape.kind === 'token' || shape.kind === 'password' ? text.slice(shape.start, shape.end) : '';
        if (labelled && this.isNew(secret)) labelled.add(secret);
      }
      if (patterns.length && !isEncoded(text) && !isBase64(text)) {
        for (const pattern of patterns)
          for (const span of patternSpans(pattern, text)) found.push({ ...span, kind: 'secret' });
      }
      if (named?.has(text)) found.push({ start: 0, end: text.length, kind: 'secret' });
    }
    return placeholders.edits(text, learned?.count ? found.concat(learned.find(text)) : found);
  }
}
