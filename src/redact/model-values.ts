import { MCP } from '../core/exchange.js';
import { cacheBytes } from '../core/memory.js';
import { PLACEHOLDER } from '../core/placeholder.js';
import type { Step } from '../core/step.js';
import { dialectOf, isGeneration } from '../dialects/choose.js';
import { isExampleKey } from './example-keys.js';
import { Learned } from './learned.js';
import type { Placeholders } from './placeholders.js';
import {
  continuesConversation,
  type Generation,
  hasAttachment,
  isWritten,
  modelSteps,
  wasShown,
} from './provenance.js';
import { isGenerated } from './randomness.js';
import { textsOf } from './texts.js';

interface Noted extends Generation {
  size: number;
  steps?: Step[];
}

const MOST_NOTED = 256;
const MOST_BYTES = 16 << 20;

const sizeOf = (texts: string[]): number => texts.reduce((sum, { length }) => sum + length, 0);

/**
 * Values that look like secrets, but that a model wrote before anything showed them to it. The label may come turns
 * later, when a tool prints the file with the model's password, so the latest generations are kept to look it up.
 */
export class ModelValues {
  readonly #values = new Learned();
  readonly #noted: Noted[] = [];
  #size = 0;

  constructor(private readonly placeholders: Placeholders) {}

  note({ request, reply }: Generation): void {
    if (reply.status >= 300 || request.method === MCP || !isGeneration(dialectOf(request))) return;
    const size = sizeOf(reply.frames) + sizeOf(textsOf(request.body));
    // What has been read from frames is remembered by their list, and must not stay in memory with them.
    this.#noted.push({ request, reply: { ...reply, frames: [...reply.frames] }, size });
    this.#size += size;
    const room = cacheBytes(MOST_BYTES);
    while (this.#noted.length > MOST_NOTED || (this.#size > room && this.#noted.length > 1))
      this.#size -= (this.#noted.shift() as Noted).size;
  }

  /** Takes a recording's word for it, unless this run has hidden the value already. */
  adopt(values: string[] = []): void {
    for (const value of values) if (!this.placeholders.has(value)) this.#values.add(value);
  }

  has(value: string): boolean {
    if (this.#values.has(value)) return true;
    if (!this.#noted.length || this.placeholders.has(value) || !this.cameFirst(value)) return false;
    this.#values.add(value);
    return true;
  }

  /** Those that stand in the texts. */
  among(texts: () => string[]): string[] | undefined {
    if (!this.#values.count) return undefined;
    const found = texts().flatMap((text) => this.#values.find(text).map(({ secret }) => secret as string));
    return found.length ? [...new Set(found)] : undefined;
  }

  /** Whether or not the value has been hidden since. */
  cameFirst(value: string): boolean {
    const first = this.#noted.findIndex((each) => {
      each.steps ??= modelSteps({ ...each, reply: { ...each.reply, frames: [...each.reply.frames] } });
      return isWritten(each.steps, value);
    });
    if (first < 0) return false;
    if (isExampleKey(value)) return true;
    const reveal = (text: string): string => text.replace(PLACEHOLDER, (each) => this.placeholders.reveal(each) ?? '');
    const writer = this.#noted[first] as Noted;
    // Where the provider keeps the conversation, the model has seen earlier requests too.
    const seen = continuesConversation(writer) ? this.#noted.slice(0, first + 1) : [writer];
    return !seen.some((each) => wasShown(each, value, reveal) || (isGenerated(value) && hasAttachment(each)));
  }
}
