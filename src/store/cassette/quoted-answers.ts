// An agent sends the model's answers back in its next request. There they are references, so that an answer which is
// edited by hand changes in both places: `{ "$text": "ID.content" }`, or `{ "$json": "ID.arguments" }` if it is parsed.
import { type Json, type JsonObject, textAt, tryParse } from '../../core/json.js';
import { isArgumentsKey, isDeltaKey } from '../../wire/reply-text.js';

/** Others' messages may equal an answer by chance, as "Yes" does. */
export function isModelsMessage(message: Json): boolean {
  const role = textAt(message, 'role');
  return role
    ? /^(?:assistant|model|chatbot)$/i.test(role)
    : /(?:_call|^reasoning)$/.test(textAt(message, 'type') ?? '');
}

export class AnswerWriter {
  readonly #texts = new Map<string, string>();
  readonly #objects = new Map<string, string>();

  add(id: string, texts: ReadonlyMap<string, string>): void {
    for (const [name, text] of texts) {
      this.#texts.set(text, `${id}.${name}`);
      const parsed = text.startsWith('{') ? tryParse(text) : undefined;
      if (parsed) this.#objects.set(JSON.stringify(parsed), `${id}.${name}`);
    }
  }

  /** For a value of the model's message, under its key. */
  referenceTo(value: Json, key: string): JsonObject | undefined {
    const $text = typeof value === 'string' && isDeltaKey(key) && this.#texts.get(value);
    if ($text) return { $text };
    const $json = typeof value === 'object' && isArgumentsKey(key) && this.#objects.get(JSON.stringify(value));
    return $json ? { $json } : undefined;
  }
}

export class AnswerReader {
  readonly #texts = new Map<Json | undefined, string>();

  add(id: string, texts: ReadonlyMap<string, string>): void {
    for (const [name, text] of texts) this.#texts.set(`${id}.${name}`, text);
  }

  read({ $text, $json }: JsonObject): Json {
    const name = JSON.stringify($text ?? $json);
    const text = this.#texts.get($text ?? $json);
    if (text === undefined) throw new Error(`a request refers to the text ${name}, which no reply above it has`);
    const value = $text ? text : tryParse(text);
    if (value === undefined) throw new Error(`the text ${name} must be valid JSON, as a later request has it parsed`);
    return value;
  }
}
