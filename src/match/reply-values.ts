import type { Span } from '../core/edit.js';
import type { Recording } from '../core/exchange.js';
import { mapStrings, tryParse } from '../core/json.js';
import { findPlaceholders } from '../core/placeholder.js';
import { answerOf } from '../dialects/conversation.js';
import type { Scan } from './fingerprint.js';
import { findPaths, unusualFolders } from './paths.js';
import { Shown } from './shown.js';
import { findPorts, findUuids } from './slots.js';

export type RecordedExchange = Pick<Recording, 'request' | 'reply' | 'world'>;

/** The values of the recorded run that a reply holds. */
export class ReplyValues {
  readonly paths: string[];
  readonly ids: string[];
  readonly ports: string[];
  readonly placeholders: string[];
  readonly unusual: string[];
  readonly shown: Shown;
  #callTexts?: Set<string>;

  constructor(
    readonly recording: RecordedExchange,
    readonly print: Scan,
    /** All the reply's texts, joined. */
    private readonly text: string,
  ) {
    this.shown = new Shown(recording, print);
    this.unusual = [...unusualFolders(recording.world.folders), ...unusualFolders(print.learned)];
    this.paths = this.find((all) => findPaths(all, this.unusual));
    this.ids = this.find(findUuids);
    this.ports = this.find(findPorts);
    this.placeholders = this.find(findPlaceholders);
  }

  /** The distinct values at the spans that `finder` gives. */
  find(finder: (text: string) => Span[]): string[] {
    return [...new Set(finder(this.text).map(({ start, end }) => this.text.slice(start, end)))];
  }

  /** Each string in the arguments of the reply's tool calls, as `ReplyText` hands them out. */
  callTexts(): Set<string> {
    if (this.#callTexts) return this.#callTexts;
    const texts = new Set<string>();
    const note = (text: string): string => {
      if (!texts.has(text) && texts.add(text) && /^\s*[{[]/.test(text)) mapStrings(tryParse(text) ?? null, note);
      return text;
    };
    for (const { kind, text } of answerOf(this.recording).steps) if (kind === 'call') note(text);
    this.#callTexts = texts;
    return texts;
  }
}
