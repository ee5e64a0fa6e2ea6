import type { Request } from '../../../core/exchange.js';
import { isObject, listAt, tryParse } from '../../../core/json.js';
import type { Step } from '../../../core/step.js';
import { clip } from '../../../core/text.js';
import { toolName, toolSchema, toolsOf } from '../../../dialects/conversation.js';
import { declines, isFailed, type Sample } from '../verdict/sample.js';

/** What can be wrong with an answer when there is no other to compare it with, and the words for it in a report. */
export const FAULTS = {
  error: 'errors',
  refusal: 'refusals',
  brokenCall: 'broken tool calls',
  slow: 'slow answers',
};
export type FaultKind = keyof typeof FAULTS;

export interface Fault {
  kind: FaultKind;
  example: string;
}

function whyBroken({ name, text }: Step, request: Request): string | undefined {
  const tools = toolsOf(request);
  const tool = tools.find((each) => toolName(each) === name);
  // A built-in tool, such as a shell, is offered without a name.
  if (!tool) return tools.every(toolName) ? `${name} was not offered` : undefined;
  const schema = toolSchema(tool);
  if (!schema) return undefined;
  const input = tryParse(text.trim() || '{}');
  if (!isObject(input)) return `the arguments of ${name} are not a JSON object: ${text}`;
  const missing = listAt(schema, 'required').find((field) => !Object.hasOwn(input, String(field)));
  return missing === undefined ? undefined : `${name} lacks the required "${missing}"`;
}

export function faultOf(request: Request, sample: Sample): Fault | undefined {
  const fault = (kind: FaultKind, example: string): Fault => ({ kind, example: clip(example, 300) });
  if (isFailed(sample)) return fault(sample.failure, sample.message);
  if (declines(sample)) return fault('refusal', sample.steps.at(-1)?.text ?? `it ended with "${sample.finish}"`);
  const [broken] = sample.steps.flatMap((step) => (step.kind === 'call' && whyBroken(step, request)) || []);
  return broken ? fault('brokenCall', broken) : undefined;
}
