/** One thing said or done in a conversation, in the same form for every dialect. */
export interface Step {
  kind: 'system' | 'user' | 'assistant' | 'reasoning' | 'call' | 'result';
  /** For a call, its arguments as JSON. */
  text: string;
  /** The tool's name. */
  name?: string;
  /** The id that ties a result to its call. */
  id?: string;
  /** For a result that `reprise fork` made up: the one that the client sent. */
  replaces?: string;
}

export const isFromModel = ({ kind }: Step): boolean => kind === 'assistant' || kind === 'reasoning' || kind === 'call';

export interface Usage {
  input: number;
  output: number;
}

export const totalOf = (usage: Usage | undefined): number => (usage ? usage.input + usage.output : 0);

/** A model's reply, put together from its frames. */
export class Answer {
  readonly usage: Usage = { input: 0, output: 0 };
  finish?: string;
  /** True if the API marks its text as a refusal, as OpenAI's do. */
  isRefusal?: boolean;
  readonly #blocks = new Map<string, Step>();

  get steps(): Step[] {
    return [...this.#blocks.values()].filter((step) => step.text || step.kind === 'call');
  }

  stepAt(key: string): Step | undefined {
    return this.#blocks.get(key);
  }

  /** Adds to the block named `key`, or starts one. Without a key the step stands alone. */
  add(step: Step, key = `#${this.#blocks.size}`): void {
    const block = this.#blocks.get(key);
    if (!block) {
      this.#blocks.set(key, { ...step });
      return;
    }
    block.text += step.text;
    block.name ||= step.name;
    block.id ||= step.id;
  }

  count(input: number | undefined, output: number | undefined): void {
    if (input) this.usage.input = input;
    if (output) this.usage.output = output;
  }
}
