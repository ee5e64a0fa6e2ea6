import { at, type Json, listAt, textAt } from '../../core/json.js';
import type { Step } from '../../core/step.js';
import { inlineResult } from '../content.js';
import { fullTextOf, withoutBulk } from '../full-text.js';

/** MCP, the code interpreter, file search and image generation each have their own field. */
const RESULT_KEYS = ['error', 'output', 'outputs', 'results', 'result'];

export const toolNamesIn = (item: Json): string =>
  listAt(item, 'tools')
    .map((tool) => textAt(tool, 'name') ?? textAt(tool, 'type'))
    .join(', ');

/** A search's hit has its text beside the file's name. */
const hitText = (hit: Json): string => [textAt(hit, 'filename'), fullTextOf(hit)].filter(Boolean).join(': ');

/** A tool that OpenAI runs has its result inside the call's own item. Other items list tools or ask for approval. */
export function hostedSteps(item: Json): Step[] {
  const [type = '', id] = [textAt(item, 'type'), textAt(item, 'call_id') ?? textAt(item, 'id')];
  const isError = !!at(item, 'error') || at(item, 'status') === 'failed';
  if (type === 'mcp_list_tools' || type === 'additional_tools') {
    const text = fullTextOf(at(item, 'error')) || `tools: ${toolNamesIn(item)}`;
    return [inlineResult(text, { id, name: textAt(item, 'server_label') ?? type, isError })];
  }
  if (type.startsWith('mcp_approval_')) return [inlineResult(fullTextOf(item), { id, name: type })];
  const result = RESULT_KEYS.map((key) => at(item, key) ?? undefined).find((value) => value !== undefined);
  if (!type.endsWith('_call') || (result === undefined && !isError)) return [];
  const text = Array.isArray(result) ? result.map(hitText).join('\n') : fullTextOf(withoutBulk(result ?? 'failed'));
  return [inlineResult(text, { id, isError })];
}
