// What an API's folder is given to write a scripted reply from.
import type { Reply, Request } from '../../core/exchange.js';
import type { Json, JsonObject } from '../../core/json.js';

export type FinishReason = 'stop' | 'length' | 'tool-calls' | 'content-filter';

export interface DraftCall {
  id: string;
  name: string;
  /** The arguments. */
  text: string;
  /** Undefined if the text is no JSON object. */
  value?: JsonObject;
}

/** A scripted reply with every default filled in for one request. */
export interface Draft {
  model: string;
  text: string;
  reasoning: string;
  refusal: string;
  calls: DraftCall[];
  finish: FinishReason;
  input: number;
  output: number;
  /** The part of `output` that is reasoning. */
  reasoningTokens: number;
  /** Hex digits, from which the reply's ids and signatures are made. */
  seed: string;
}

export interface OfferedTool {
  name?: string;
  schema?: Json;
}

export interface Renderer {
  /** How the ids of tool calls begin, as in `toolu_`. */
  callPrefix: string;
  /** The paths that it can answer, if not all of its dialect's. */
  paths?: RegExp;
  /** The tools of which the model must call one. None if it may answer in text. */
  forcedTools(body: Json): OfferedTool[];
  render(draft: Draft, request: Request): Reply;
}

/** A fixed time, in seconds, keeps replies the same from run to run. */
export const CREATED = 1_767_225_600;
export const CREATED_AT = new Date(CREATED * 1000).toISOString();

function lengthOf(value: Json | undefined): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 1;
  let sum = 0;
  for (const child of Array.isArray(value) ? value : Object.values(value)) sum += lengthOf(child);
  return sum;
}

/** An estimate: four characters to a token. */
export const tokensOf = (value: Json | undefined): number => Math.ceil(lengthOf(value) / 4);

export const signatureOf = ({ seed }: Draft): string => Buffer.from(seed, 'hex').toString('base64');

/** The one tool that the request names, or all of them if it only demands some call. */
export function forcedAmong(tools: OfferedTool[], name: string | undefined, isRequired: boolean): OfferedTool[] {
  if (name) return [{ name }];
  return isRequired ? tools : [];
}
