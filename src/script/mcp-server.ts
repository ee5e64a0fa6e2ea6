import type { JsonObject } from '../core/json.js';

export interface Conditions {
  /** Arguments that must have these values. */
  when?: JsonObject;
  /** Arguments that must match these regular expressions. */
  matches?: Record<string, string>;
  /** How often it applies. Default: always. */
  times?: number;
}

export interface ToolResult {
  text?: string;
  content?: JsonObject[];
  structuredContent?: JsonObject;
  isError?: boolean;
  addTools?: string[];
  removeTools?: string[];
}

/** Its own result holds when none of `results` applies. */
export interface ScriptedTool extends ToolResult {
  title?: string;
  description?: string;
  inputSchema?: JsonObject;
  outputSchema?: JsonObject;
  annotations?: JsonObject;
  /** Not offered until a result adds it. */
  hidden?: boolean;
  results?: (Conditions & ToolResult)[];
}

export interface ScriptedPrompt {
  description?: string;
  arguments?: { name: string; description?: string; required?: boolean }[];
  /** `{{NAME}}` stands for an argument. */
  text: string;
}

export interface McpFault extends Conditions {
  fault: 'malformed' | 'timeout' | 'tool-error' | 'rpc-error' | 'disconnect';
  /** Default: `tools/call`. */
  method?: string;
  tool?: string;
  /** How many such requests pass first. */
  after?: number;
  probability?: number;
  message?: string;
  code?: number;
}

export interface ScriptedOAuth {
  /** Needed for every request. */
  scopes?: string[];
  toolScopes?: Record<string, string[]>;
  /** The only scopes that the user agrees to. Default: all. */
  grant?: string[];
  deny?: boolean;
  /** In seconds. */
  expiresIn?: number;
  /** How many tool calls a token is good for. */
  expireAfterCalls?: number;
  refresh?: boolean;
}

/** What a script says of one MCP server. */
export interface ScriptedServer {
  instructions?: string;
  /** The tools lie on top of a recorded or live server. */
  overlay?: boolean;
  tools?: Record<string, ScriptedTool>;
  /** By URI. */
  resources?: Record<string, { name?: string; description?: string; mimeType?: string; text?: string; blob?: string }>;
  prompts?: Record<string, ScriptedPrompt>;
  faults?: McpFault[];
  oauth?: ScriptedOAuth;
}

/** True if the script defines the whole server, with no recorded or live one behind it. */
export const isWhole = ({ overlay, tools, resources, prompts }: ScriptedServer): boolean =>
  !overlay && !!(tools ?? resources ?? prompts);

const RESULT_KEYS = ['text', 'content', 'structuredContent', 'isError', 'addTools', 'removeTools'] as const;

export const hasResult = (result: ToolResult): boolean => RESULT_KEYS.some((key) => result[key] !== undefined);

/** A result as the protocol has it. Structured content is also given as text, for clients that read nothing else. */
export function wireResult({ text, content = [], structuredContent, isError }: ToolResult): JsonObject {
  const said = text ?? (structuredContent && !content.length ? JSON.stringify(structuredContent) : undefined);
  return {
    content: said === undefined ? content : [{ type: 'text', text: said }, ...content],
    ...(structuredContent && { structuredContent }),
    ...(isError && { isError }),
  };
}

/** A line for each server with tools, results, faults or an OAuth flow that never applied. */
export function unappliedParts(
  servers: Record<string, ScriptedServer>,
  name: string,
  appliedParts: Set<string>,
): string[] {
  return Object.entries(servers).flatMap(([server, { tools = {}, faults = [], oauth }]) => {
    const hasApplied = (place: string): boolean => appliedParts.has(`${server}.${place}`);
    const left = [
      ...Object.entries(tools).flatMap(([tool, { results = [] }]) =>
        hasApplied(`tools.${tool}`) ? results.map((_, index) => `tools.${tool}.results[${index}]`) : `tools.${tool}`,
      ),
      ...faults.map((_, index) => `faults[${index}]`),
      ...(oauth ? ['oauth'] : []),
    ].filter((place) => !hasApplied(place));
    return left.length ? `In ${name}, these parts of mcp.${server} never applied: ${left.join(', ')}` : [];
  });
}
