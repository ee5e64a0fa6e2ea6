import { isClassNamed } from './classes.js';

type Fields = Record<string, unknown>;

const has = (value: unknown, key: string, type: string): boolean => typeof (value as Fields)?.[key] === type;

/** What frameworks pass after a tool's input. Each row says whether those arguments, as a whole, are a framework's. */
const FRAMEWORKS: Record<string, (rest: unknown[]) => boolean> = {
  'AI SDK': ([options, ...more]) =>
    !more.length && has(options, 'toolCallId', 'string') && Array.isArray((options as Fields).messages),
  'OpenAI Agents': ([context, , ...more]) =>
    !more.length && isClassNamed(context, 'RunContext') && has(context, 'isToolApproved', 'function'),
  LangChain: ([config, ...more]) =>
    !more.length && has(config, 'recursionLimit', 'number') && has(config, 'metadata', 'object'),
};

/** The arguments that tell one call from another. `context` has the positions that the user leaves out. */
export function ownArguments(args: unknown[], context: readonly number[] = []): unknown[] {
  const isFrameworks = Object.values(FRAMEWORKS).some((fits) => fits(args.slice(1)));
  return (isFrameworks ? args.slice(0, 1) : args).filter((_, position) => !context.includes(position));
}
