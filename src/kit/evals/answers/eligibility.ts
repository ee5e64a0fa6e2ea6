import type { Request } from '../../../core/exchange.js';
import { at, isObject, type Json, listAt, textAt } from '../../../core/json.js';
import { countsTokens, dialectOf, isGeneration } from '../../../dialects/choose.js';
import { previousAnswerOf } from '../../../dialects/kept-state.js';
import { providerOption, STORED_OPTIONS } from '../../../dialects/vercel-gateway/provider-options.js';

/** Kinds of tool that the client runs. Any other kind, known or not, is taken to run at the provider. */
const CLIENT_TOOL =
  /^(?:function|custom|namespace|local_shell|apply_patch|computer(?:_use_preview)?|(?:bash|text_editor|computer|memory)_\d+)$/;
/** The keys that show such a tool in dialects whose tools have no `type`. */
const CLIENT_KEYS = ['name', 'function', 'toolSpec', 'cachePoint'];
const DECLARATIONS = /^function_?[dD]eclarations$/;
const TOOL_FIELDS = ['mcp_servers', 'connectors', 'data_sources', 'plugins', 'web_search_options', 'search_parameters'];
/** A second call would add to these, or use tools that are stored in them. */
const STATE_FIELDS = [
  'conversation',
  'conversation_id',
  'container',
  'background',
  'cachedContent',
  'cached_content',
  'promptVariables',
  'agent',
  'environment',
  'webhook_config',
  'continuation_token',
];

export const asksForAnswer = (request: Request): boolean =>
  request.form === 'json' &&
  isGeneration(dialectOf(request)) &&
  !countsTokens(request) &&
  !request.path.endsWith('/compact');

function isClientTool(tool: Json): boolean {
  if (!isObject(tool)) return false;
  const type = textAt(tool, 'type');
  if (type) return CLIENT_TOOL.test(type) && listAt(tool, 'tools').every(isClientTool);
  return CLIENT_KEYS.some((key) => key in tool) || Object.keys(tool).every((key) => DECLARATIONS.test(key));
}

/** Why a request must not be sent a second time; undefined if it may be. */
export function whyNotTwice(request: Request, isOtherRoute: boolean): string | undefined {
  const { body } = request;
  const has = (field: string): boolean => {
    const value = at(body, field);
    return Array.isArray(value) ? value.length > 0 : !!value;
  };
  const tools = [body, at(body, 'toolConfig'), ...listAt(body, 'input')].flatMap((holder) => at(holder, 'tools') ?? []);
  if (TOOL_FIELDS.some(has) || !tools.every(isClientTool)) return 'the provider runs tools for it';
  const hasState =
    STATE_FIELDS.some(has) ||
    at(body, 'prompt', 'id') ||
    providerOption(body, [...STORED_OPTIONS, 'conversation', 'background']) ||
    (isOtherRoute && previousAnswerOf(request));
  return hasState ? 'it uses state that the provider stores' : undefined;
}
