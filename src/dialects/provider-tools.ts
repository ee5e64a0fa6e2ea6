import { at, type Json, listAt, textAt } from '../core/json.js';
import { providerOption, STORED_OPTIONS } from './vercel-gateway/provider-options.js';

/** Tools that the provider runs, and that read the user's own data. Web search is not one: it knows no fresh id. */
const TOOL_TYPE =
  /^(?:mcp|file_search|collections_search|document_library|connector|web_fetch|azure_ai_search|retrieval|url_context|vertex_rag)/;
/** Gemini's tools have no type, and are known by their key. */
const TOOL_KEYS = ['fileSearch', 'file_search', 'retrieval', 'mcpServers', 'mcp_servers', 'urlContext', 'url_context'];
/** Anthropic's hosted MCP, Azure's own data and Cohere's connectors. */
const BODY_FIELDS = ['mcp_servers', 'data_sources', 'connectors'];

/** What the provider has stored may hold tools or data that the request does not show. */
const STORED = [
  ['prompt', 'id'],
  ['agent_id'],
  ['agent'],
  ['environment'],
  ['environment', 'type'],
  ['cachedContent'],
  ['cached_content'],
  ['container'],
  ['container', 'id'],
];

/** A container may hold the user's files. */
const hasFiles = (tool: Json): boolean =>
  ['container', 'environment'].some(
    (key) =>
      textAt(tool, key) ?? at(tool, key, 'file_ids', 0) ?? at(tool, key, 'fileIds', 0) ?? at(tool, key, 'container_id'),
  );

/** Anthropic's files reach the container in a message. */
const uploadsFiles = (body: Json): boolean =>
  listAt(body, 'tools').some((tool) => textAt(tool, 'type')?.startsWith('code_execution')) &&
  listAt(body, 'messages').some((message) =>
    listAt(message, 'content').some((block) => at(block, 'type') === 'container_upload'),
  );

/** The AI SDK names a provider's tool as in `openai.file_search`, and has its settings under `args`. */
const inProvidersForm = (tool: Json): Json =>
  textAt(tool, 'type')?.startsWith('provider')
    ? { ...Object(at(tool, 'args')), type: textAt(tool, 'id')?.replace(/^[^.]*\./, '') }
    : tool;

const looksUp = (tool: Json): boolean =>
  at(tool, 'type') !== 'function' &&
  (TOOL_TYPE.test(textAt(tool, 'type') ?? '') || TOOL_KEYS.some((key) => at(tool, key)) || hasFiles(tool));

/** Whether the provider could look up an id that the request's conversation names. */
export const hasLookupTool = (body: Json): boolean =>
  BODY_FIELDS.some((field) => listAt(body, field).some((source) => at(source, 'id') !== 'web-search')) ||
  STORED.some((path) => textAt(body, ...path)) ||
  !!providerOption(body, STORED_OPTIONS) ||
  uploadsFiles(body) ||
  // Gemini takes one tool without a list around it.
  [body, at(body, 'session'), at(body, 'response')].some((holder) =>
    ([] as Json[])
      .concat(at(holder, 'tools') ?? [])
      .map(inProvidersForm)
      .some(looksUp),
  );
