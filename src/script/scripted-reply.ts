import type { Json } from '../core/json.js';
import type { FinishReason } from '../dialects/scripting/draft.js';

export interface ScriptedCall {
  name: string;
  /** Default: `{}`. */
  arguments?: Json;
  /** The arguments as text that need not be JSON. It takes the place of `arguments`. */
  rawArguments?: string;
  id?: string;
}

/** What a scripted model says, in no dialect. */
export interface ScriptedReply {
  text?: string;
  reasoning?: string;
  toolCalls?: ScriptedCall[];
  /** Structured output: the value, in whichever form the request has asked for. */
  json?: Json;
  refusal?: string;
  /** Default: an estimate from the lengths. */
  usage?: { input?: number; output?: number };
  /** Default: `tool-calls` if there are any, else `stop`. */
  finish?: FinishReason;
}
