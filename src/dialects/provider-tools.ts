import { at, type Json, listAt, textAt } from '../core/json.js';

/** Tools that the provider runs, and that read the user's own data. Web search is not one: it knows no fresh id. */
const TOOL_TYPE =
  /^(?:mcp|file_search|collections_search|document_library|connector|web_fetch|azure_ai_search|retrieval)/;
/** Gemini's tools have no type, and are known by their key. */
const TOOL_KEYS = ['fileSearch', 'file_search', 'retrieval', 'mcpServers', 'mcp_servers', 'urlContext', 'url_context'];
/** Anthropic's hosted MCP, Azure's own data and Cohere's connectors. */
const BODY_FIELDS = ['mcp_servers', 'data_sources', 'connectors'];

/** A container may hold the user's files. */
const hasFiles = (tool: Json): boolean => !!(textAt(tool, 'container') ?? at(tool, 'container', 'file_ids', 0));

const looksUp = (tool: Json): boolean =>
  TOOL_TYPE.test(textAt(tool, 'type') ?? '') || TOOL_KEYS.some((key) => at(tool, key)) || hasFiles(tool);

/** Whether the provider could look up an id that the request's conversation names. */
export const hasLookupTool = (body: Json): boolean =>
  BODY_FIELDS.some((field) => listAt(body, field).some((source) => at(source, 'id') !== 'web-search')) ||
  [body, at(body, 'session'), at(body, 'response')].some((holder) => listAt(holder, 'tools').some(looksUp));
