import {
  type CallToolResult,
  fromJsonSchema,
  INVALID_REQUEST,
  isJSONRPCRequest,
  type JSONRPCMessage,
  McpServer,
  type RegisteredTool,
  type Transport,
} from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { messageOf, RepriseError } from '../../core/error.js';
import type { JsonObject } from '../../core/json.js';
import { clip } from '../../core/text.js';
import { type ScriptedPrompt, wireResult } from '../../script/mcp-server.js';
import type { ServerProgress } from './server-progress.js';

export interface SdkEvents {
  onMessage(message: JsonObject): void;
  /** The script has no answer to the request with this id. */
  onGap(id: unknown, error: RepriseError): void;
}

export interface SdkServer {
  send(message: JsonObject): void;
  close(): void;
}

function schemaAt(place: string, schema: JsonObject): ReturnType<typeof fromJsonSchema<JsonObject>> {
  try {
    return fromJsonSchema<JsonObject>(schema);
  } catch (error) {
    throw new RepriseError('bad_config', `The script's ${place} is no JSON Schema: ${messageOf(error)}.`);
  }
}

function addTools(server: McpServer, progress: ServerProgress, { onGap }: SdkEvents): Map<string, RegisteredTool> {
  const tools = new Map<string, RegisteredTool>();
  for (const [name, tool] of Object.entries(progress.data.tools ?? {})) {
    const place = `mcp.${progress.name}.tools.${name}`;
    const { title, description, annotations } = tool;
    const inputSchema = schemaAt(`${place}.inputSchema`, tool.inputSchema ?? { type: 'object' });
    const outputSchema = tool.outputSchema && schemaAt(`${place}.outputSchema`, tool.outputSchema);
    const settings = { title, description, annotations, inputSchema, outputSchema };
    const registered = server.registerTool(name, settings, (given, { mcpReq }) => {
      const result = progress.resultFor(name, given);
      if (result) return wireResult(result) as CallToolResult;
      const message = `None of the script's ${place}.results applies to ${clip(JSON.stringify(given), 200)}. Add one, or give the tool a text of its own.`;
      onGap(mcpReq.id, new RepriseError('bad_config', message));
      return { content: [] };
    });
    if (!progress.offers(name)) registered.disable();
    tools.set(name, registered);
  }
  return tools;
}

function addPrompt(server: McpServer, name: string, { description, text, arguments: list = [] }: ScriptedPrompt): void {
  const argsSchema = fromJsonSchema<Record<string, string>>({
    type: 'object',
    properties: Object.fromEntries(list.map((each) => [each.name, { type: 'string', description: each.description }])),
    required: list.filter((each) => each.required).map((each) => each.name),
  });
  server.registerPrompt(name, { description, argsSchema }, (given) => {
    const filled = text.replace(/\{\{(.+?)\}\}/g, (whole, key) =>
      list.some((each) => each.name === key) ? (given[key] ?? '') : whole,
    );
    return { messages: [{ role: 'user', content: { type: 'text', text: filled } }] };
  });
}

/** The official SDK's server for a script. Its first message decides which era of the protocol it speaks. */
export function openSdkServer(progress: ServerProgress, events: SdkEvents): SdkServer {
  const { instructions, resources = {}, prompts = {} } = progress.data;
  const server = new McpServer(
    { name: progress.name, version: '1.0.0' },
    { instructions, capabilities: { logging: {} }, debouncedNotificationMethods: ['notifications/tools/list_changed'] },
  );
  const tools = addTools(server, progress, events);
  for (const [uri, { name = uri, description, mimeType, text, blob = '' }] of Object.entries(resources)) {
    const contents = [{ uri, mimeType, ...(text === undefined ? { blob } : { text }) }];
    // The SDK looks a resource up by its URI as `URL` spells it.
    server.registerResource(name, new URL(uri).href, { description, mimeType }, () => ({ contents }));
  }
  for (const [name, prompt] of Object.entries(prompts)) addPrompt(server, name, prompt);

  const watcher = (name: string, enabled: boolean): void => tools.get(name)?.update({ enabled });
  progress.watchers.add(watcher);
  const transport: Transport = {
    start: async () => {},
    send: async (message) => events.onMessage(message as JsonObject),
    close: async () => {},
  };
  const served = serveStdio(() => server, { transport });
  return {
    send(message) {
      const { id } = message;
      if (id === undefined || isJSONRPCRequest(message)) transport.onmessage?.(message as JSONRPCMessage);
      // The SDK would drop it without a word.
      else events.onMessage({ jsonrpc: '2.0', id, error: { code: INVALID_REQUEST, message: 'Invalid Request' } });
    },
    close() {
      progress.watchers.delete(watcher);
      void served.close();
    },
  };
}
