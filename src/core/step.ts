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
  /** For a result that its API marks as a failure. */
  isError?: boolean;
  /** For a result that is no message of its own, as when it stands inside its call. A fork cannot replace it. */
  isInline?: boolean;
  /** From a dialect: all that the step says, where `text` names a block or is empty. A turn has it as its `text`. */
  full?: string;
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

  /** With those that have no `text`. */
  get blocks(): Step[] {
    return [...this.#blocks.values()];
  }

  get steps(): Step[] {
    return this.blocks.filter((step) => step.text || step.kind === 'call');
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
    if ((block.full ?? step.full) !== undefined) block.full = (block.full ?? block.text) + (step.full ?? step.text);
    block.text += step.text;
    block.name ||= step.name;
    block.id ||= step.id;
    if (step.isError) block.isError = true;
  }

  count(input: number | undefined, output: number | undefined): void {
    if (input) this.usage.input = input;
    if (output) this.usage.output = output;
  }
}
