import { isDeepStrictEqual } from 'node:util';
import { type Json, mapStrings, tryParse } from '../core/json.js';
import type { Step } from '../core/step.js';
import { errorIf } from '../dialects/content.js';
import { parseArguments } from './arguments.js';
import type { Turn } from './turns.js';

export interface McpCall {
  server: string;
  name: string;
  arguments: Json;
  /** What the server answered. */
  result?: string;
}

/** A call that a model asked for, one that reached an MCP server, or one that did both. */
export interface ToolCall {
  name: string;
  /** Parsed, unless they are not JSON. */
  arguments: Json;
  /** The index of the turn in which it was made. */
  turn: number;
  /** What the model was told, if anything, and in which turn. */
  result?: string;
  resultTurn?: number;
  /** True if the API or the server marks the result as a failure. */
  isError?: boolean;
  mcp?: McpCall;
}

interface OpenCall {
  id?: string;
  call: ToolCall;
}

/** The strings in a value, and in any JSON that they hold. */
function stringsIn(value: Json): string[] {
  const found: string[] = [];
  mapStrings(value, (text) => {
    const inner = /^\s*["[{]/.test(text) ? tryParse(text) : undefined;
    found.push(text);
    if (inner !== undefined) for (const each of stringsIn(inner)) found.push(each);
    return text;
  });
  return found;
}

/** Gemini and Ollama give calls no ids, so there a result answers the first open call of its name. */
function answered(open: OpenCall[], result: Step, parent: number | undefined): OpenCall | undefined {
  const own = open.filter(({ call }) => call.turn === parent);
  const hasId = ({ id }: OpenCall): boolean => !!id && id === result.id;
  const fits = ({ id, call }: OpenCall): boolean => !(id && result.id) && (!result.name || result.name === call.name);
  return own.find(hasId) ?? own.find(fits) ?? open.findLast(hasId);
}

/** Clients put the server's name before a tool's, as in `mcp__notes__read`. */
function askedFor(open: OpenCall[], { name, arguments: given }: McpCall): ToolCall | undefined {
  const plain = (text: string): string => `_${text.replace(/[^A-Za-z0-9]/g, '_')}`;
  const calls = open.map(({ call }) => call).filter((call) => !call.mcp && plain(call.name).endsWith(plain(name)));
  return calls.find((call) => isDeepStrictEqual(call.arguments, given)) ?? calls[0];
}

/** Every tool call once, in the order in which they were made. */
export function callsOf(turns: readonly Turn[]): ToolCall[] {
  const calls: ToolCall[] = [];
  const open: OpenCall[] = [];
  /** MCP calls that no model asked for. They have no call id, so their results are looked for in later requests' text. */
  const direct = new Set<ToolCall>();

  function settle(step: Step, turn: number, parent: number | undefined): void {
    const found = answered(open, step, parent);
    if (!found) return;
    Object.assign(found.call, { result: step.text, resultTurn: turn }, errorIf(step.isError));
    open.splice(open.indexOf(found), 1);
  }

  function addMcp({ route, target, sent: [asked], answer, isAnswered }: Turn, turn: number): void {
    if (!asked?.name || !target.includes(' tools/call ')) return;
    const { text: result, isError } = (isAnswered && answer.findLast(({ kind }) => kind === 'result')) || {};
    const mcp = { server: route, name: asked.name, arguments: parseArguments(asked.text), result };
    const known = askedFor(open, mcp);
    if (known) Object.assign(known, { mcp }, errorIf(isError));
    else {
      const call = { name: mcp.name, arguments: mcp.arguments, turn, mcp, ...errorIf(isError) };
      calls.push(call);
      if (result) direct.add(call);
    }
  }

  for (const [index, turn] of turns.entries()) {
    if (turn.kind === 'mcp') addMcp(turn, index);
    // A request that missed or was refused never reached the model.
    if (turn.kind !== 'model' || !turn.isAnswered) continue;
    for (const step of turn.sent) if (step.kind === 'result') settle(step, index, turn.follows);
    const told = direct.size ? stringsIn(turn.sent.map(({ text }) => text)) : [];
    for (const call of direct) {
      if (!told.some((text) => text.includes(call.mcp?.result as string))) continue;
      Object.assign(call, { result: call.mcp?.result, resultTurn: index });
      direct.delete(call);
    }
    for (const step of turn.answer) {
      // A tool that the provider runs has its result in the same reply.
      if (step.kind === 'result') settle(step, index, index);
      if (step.kind !== 'call') continue;
      const call = { name: step.name ?? '', arguments: parseArguments(step.text), turn: index };
      calls.push(call);
      open.push({ id: step.id, call });
    }
  }
  return calls;
}
