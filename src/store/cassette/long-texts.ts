// A long text is stored by lines, as `{ "text": 1, "$lines": […] }`. Lines that an earlier exchange has are a reference,
// `{ "$same": ID, "text": 1, "lines": [FROM, TO] }`.
import { at, type Json, type JsonObject } from '../../core/json.js';
import { linesOf } from './lines.js';
import { EarlierLists, itemsAt } from './runs.js';

const SHORTEST_SPLIT = 160;

export class TextWriter {
  readonly #earlier = new EarlierLists<{ $same: string; text: number }>();
  /** The texts of the present exchange are not referred to until it ends. */
  #present: (() => void)[] = [];
  #id = '';

  /** Call before each exchange. */
  begin(id: string): void {
    for (const add of this.#present.splice(0)) add();
    this.#id = id;
  }

  write(text: string): Json {
    if (text.length < SHORTEST_SPLIT) return text;
    const lines = linesOf(text);
    const items = lines.map((key) => ({ key, size: key.length }));
    const runs = this.#earlier.runsIn(items);
    const own = { $same: this.#id, text: this.#present.length + 1 };
    this.#present.push(() => this.#earlier.add(own, items, runs));
    const $lines = runs.map((run) =>
      typeof run === 'number' ? (lines[run] as string) : { ...run.owner, lines: [run.from, run.to] },
    );
    return { text: own.text, $lines };
  }
}

export class TextReader {
  readonly #lines = new Map<string, string[]>();

  read(id: string, { text, $lines }: JsonObject): string {
    if (!Array.isArray($lines)) throw new Error(`exchange ${id} has "$lines" that are no list`);
    const lines = $lines.flatMap((line) => {
      if (typeof line === 'string') return line;
      const shared = itemsAt(this.#lines.get(`${at(line, '$same')} ${at(line, 'text')}`) ?? [], at(line, 'lines'));
      if (shared) return shared;
      throw new Error(`exchange ${id} refers to lines that no exchange above it has: ${JSON.stringify(line)}`);
    });
    this.#lines.set(`${id} ${text}`, lines);
    return lines.join('');
  }
}
