import type { Reply, Request } from '../../core/exchange.js';
import { at, type Json, listAt, textAt } from '../../core/json.js';
import { type Draft, type OfferedTool, type Renderer, signatureOf } from '../scripting/draft.js';
import { choicesOf, deltasOf, framed, whole } from '../scripting/frames.js';

const FINISHES = { stop: 'STOP', length: 'MAX_TOKENS', 'tool-calls': 'STOP', 'content-filter': 'SAFETY' };

/** Google takes each field in camel case or in snake case. */
export const fieldAt = (value: Json | undefined, ...path: string[]): Json | undefined =>
  path.reduce(
    (here, name) => at(here, name) ?? at(here, name.replace(/[A-Z]/g, '_$&').toLowerCase()),
    value as Json | undefined,
  );

export const geminiEvent = (data: object): string => `data: ${JSON.stringify(data)}\r\n\r\n`;

function forcedTools(body: Json): OfferedTool[] {
  const config = fieldAt(body, 'toolConfig', 'functionCallingConfig');
  if (textAt(config, 'mode')?.toUpperCase() !== 'ANY') return [];
  const allowed = listAt(fieldAt(config, 'allowedFunctionNames'));
  return [at(body, 'tools')]
    .flat()
    .flatMap((tool) => listAt(fieldAt(tool, 'functionDeclarations')))
    .map((tool) => ({
      name: textAt(tool, 'name'),
      schema: at(tool, 'parameters') ?? fieldAt(tool, 'parametersJsonSchema'),
    }))
    .filter(({ name = '' }) => !allowed.length || allowed.includes(name));
}

function render(draft: Draft, { path, query, body }: Request): Reply {
  const isStream = path.endsWith(':streamGenerateContent');
  const cut = (text: string): string[] => (isStream ? deltasOf(text) : [text].filter(Boolean));
  const broken = draft.calls.find((call) => !call.value);
  const calls = (broken ? [] : draft.calls).map(({ id, name, value }, index) => ({
    // Vertex AI gives calls no id.
    functionCall: { name, args: value, id: path.includes('/publishers/') ? undefined : id },
    thoughtSignature: draft.reasoning && !index ? signatureOf(draft) : undefined,
  }));
  // Gemini sends all calls whole, in one chunk.
  const groups: object[][] = [
    ...cut(draft.reasoning).map((text) => [{ text, thought: true }]),
    ...cut(draft.text + draft.refusal).map((text) => [{ text }]),
    ...(calls.length ? [calls] : []),
  ];
  const ending = broken
    ? {
        finishReason: 'MALFORMED_FUNCTION_CALL',
        finishMessage: `Malformed function call: ${broken.name}(${broken.text})`,
      }
    : { finishReason: FINISHES[draft.finish] };
  const indexes = choicesOf(Number(fieldAt(body, 'generationConfig', 'candidateCount')) || 1);
  const chunk = (parts: object[], isLast: boolean) => {
    const count = isLast ? indexes.length : 0;
    return {
      candidates: indexes.map((index) => ({
        content: { parts: parts.length ? parts : undefined, role: 'model' },
        ...(isLast && ending),
        index,
      })),
      usageMetadata: {
        promptTokenCount: draft.input,
        candidatesTokenCount: (draft.output - draft.reasoningTokens) * count || undefined,
        totalTokenCount: draft.input + draft.output * count,
        thoughtsTokenCount: draft.reasoningTokens * count || undefined,
      },
      modelVersion: draft.model,
      responseId: draft.seed.slice(0, 23),
    };
  };
  if (!isStream) return whole(chunk(groups.flat(), true));
  const chunks = (groups.length ? groups : [[]]).map((parts, index, all) => chunk(parts, index === all.length - 1));
  if (/(?:^|&)(?:\$|%24)?alt=sse(?:&|$)/.test(query)) return framed('sse', chunks.map(geminiEvent));
  return framed('array', [...chunks.map((each, index) => (index ? '\n,\r\n' : '[') + JSON.stringify(each)), '\n]']);
}

export const renderer: Renderer = { callPrefix: '', forcedTools, render };
