import { messageOf } from '../core/error.js';
import { type Conditions, hasResult, isWhole, type ScriptedServer, type ToolResult } from './mcp-server.js';
import { scriptPattern } from './pattern.js';

function* inPatterns(place: string, { matches = {} }: Conditions): Generator<string> {
  for (const [name, source] of Object.entries(matches)) {
    try {
      scriptPattern(source);
    } catch (error) {
      yield `${place}.matches.${name} must be a regular expression (${messageOf(error)})`;
    }
  }
}

function* mistakesIn(server: ScriptedServer): Generator<string> {
  const { overlay, tools = {}, resources = {}, prompts = {}, faults = [], oauth } = server;
  const names = Object.keys(tools);
  function* inName(place: string, name?: string): Generator<string> {
    if (name !== undefined && isWhole(server) && !names.includes(name))
      yield `${place} names the unknown tool "${name}" (allowed: ${names.join(', ') || 'none'})`;
  }
  function* inResult(place: string, result: ToolResult, isStructured: boolean): Generator<string> {
    if (isStructured && !result.structuredContent && !result.isError)
      yield `${place} needs structuredContent or isError, as the tool has an outputSchema`;
    for (const key of ['addTools', 'removeTools'] as const) {
      if (overlay && result[key]) yield `${place}.${key} cannot be used with overlay`;
      for (const name of result[key] ?? []) yield* inName(`${place}.${key}`, name);
    }
  }
  for (const key of ['resources', 'prompts', 'instructions'] as const)
    if (overlay && server[key]) yield `${key} cannot be used with overlay, which takes only tools`;
  for (const [name, tool] of Object.entries(tools)) {
    const place = `tools.${name}`;
    if (!tool.results && !hasResult(tool)) yield `${place} needs one of text, content, structuredContent, results`;
    if (overlay && tool.hidden) yield `${place}.hidden cannot be used with overlay`;
    yield* inResult(place, tool, !!tool.outputSchema && hasResult(tool));
    for (const [index, result] of (tool.results ?? []).entries()) {
      yield* inPatterns(`${place}.results[${index}]`, result);
      yield* inResult(`${place}.results[${index}]`, result, !!tool.outputSchema);
    }
  }
  for (const [uri, { text, blob }] of Object.entries(resources)) {
    if (!URL.canParse(uri)) yield `resources key "${uri}" must be a URI, such as notes://today`;
    if ((text === undefined) === (blob === undefined)) yield `resources.${uri} needs either text or blob`;
  }
  for (const [name, prompt] of Object.entries(prompts)) {
    const known = prompt.arguments?.map((each) => each.name) ?? [];
    if (new Set(known).size < known.length) yield `prompts.${name}.arguments has a name twice`;
  }
  for (const [index, fault] of faults.entries()) {
    const place = `faults[${index}]`;
    if ((fault.method ?? 'tools/call') !== 'tools/call' && (fault.tool || fault.fault === 'tool-error'))
      yield `${place}.method must be tools/call for ${fault.tool ? 'a fault with a tool' : 'a tool-error'}`;
    yield* inName(`${place}.tool`, fault.tool);
    yield* inPatterns(place, fault);
  }
  for (const name of Object.keys(oauth?.toolScopes ?? {})) yield* inName('oauth.toolScopes', name);
}

/** The first mistake that a schema cannot see, with its place. */
export function serverMistake(name: string, server: ScriptedServer): string | undefined {
  const [first] = mistakesIn(server);
  return first && `mcp.${name}.${first}`;
}
