import { applyEdits } from '../core/edit.js';
import type { Folders } from '../core/exchange.js';
import { grouped } from '../core/grouped.js';
import { type Json, sortedKeys, tryParse } from '../core/json.js';
import { printable } from '../core/text.js';
import { isUnder, normalPath, oddFolders } from '../match/paths.js';
import type { Rules } from '../match/rules.js';
import { findSlots } from '../match/slot-kinds.js';
import { findSlotsInPath, newScope, type Scope, type Slot } from '../match/slots.js';
import type { ToolCall } from './calls.js';
import type { Turn } from './turns.js';

export interface Surroundings {
  folders: Folders;
  rules: Rules;
}

const FOLDER_KINDS = ['cwd', 'root', 'temp', 'home'] as const;

/** Puts a mark in the place of whatever matching would forgive. */
class Masker {
  readonly #scope: Scope;

  constructor(private readonly surroundings: Surroundings) {
    this.#scope = newScope(oddFolders(surroundings.folders));
  }

  /** A client's own block says where it runs, and a bound value is a slot wherever it comes again. */
  learn(text: string): Slot[] {
    return findSlots(text, 'said', this.surroundings.rules, this.#scope);
  }

  /** A model's dates are replayed as they were recorded, so they can stay. */
  text(text: string, isModels = false): string {
    return this.#marked(text, this.learn(text), isModels);
  }

  json(value: Json, isModels = false): string {
    return this.text(typeof value === 'string' ? value : JSON.stringify(sortedKeys(value)), isModels);
  }

  #marked(text: string, slots: Slot[], isModels: boolean): string {
    const markOf = ({ kind, value }: Slot): string => {
      if (kind === 'path') return this.#path(value, isModels);
      return kind === 'ignored' ? '' : `<${kind}>`;
    };
    const edits = slots
      .filter(({ kind }) => kind !== 'time' || !isModels)
      .map((slot) => ({ start: slot.start, end: slot.end, text: markOf(slot) }));
    return applyEdits(text, edits);
  }

  #path(spelled: string, isModels: boolean): string {
    const path = normalPath(spelled);
    const [known] = [this.#scope.learned, this.surroundings.folders]
      .flatMap((folders) => FOLDER_KINDS.flatMap((kind) => folders[kind]?.map((folder) => ({ kind, folder })) ?? []))
      .filter(({ folder }) => isUnder(path, folder))
      .sort((a, b) => b.folder.length - a.folder.length);
    const tail = known ? path.slice(known.folder.length) : spelled;
    const marked = this.#marked(tail, findSlotsInPath(tail), isModels);
    if (!known) return marked;
    return `<${known.kind}>${known.kind === 'temp' ? marked.replace(/^\/[^/]+/, '/*') : marked}`;
  }
}

const entry = (label: string, text: string): string =>
  `  ${label}: ${text.trim().replace(/\r?\n/g, '\n    ')}`.replace(/[ \t]+$/gm, '');

function callLines(call: ToolCall, masker: Masker, isModels: boolean): string[] {
  const result = call.result ?? call.mcp?.result;
  const label = call.result === undefined && isModels ? 'result, not sent' : 'result';
  return [
    entry('call', `${call.name} ${masker.json(call.arguments, isModels)}`),
    ...(result === undefined ? [] : [entry(label, masker.json(tryParse(result) ?? result))]),
  ];
}

/**
 * Conversations, and MCP calls that no model asked for, are sorted by their text: the order of concurrent work is
 * chance. Each result stands under its call for the same reason.
 */
export function snapshotOf(turns: readonly Turn[], calls: readonly ToolCall[], surroundings: Surroundings): string {
  const masker = new Masker(surroundings);
  const answered = [...turns.entries()].filter(([, turn]) => turn.kind === 'model' && turn.isAnswered);
  for (const [, { sent }] of answered) for (const { text } of sent) masker.learn(text);
  const byTurn = grouped(calls, ({ turn }) => turn);
  const conversations = new Map<number | undefined, string[]>();
  for (const [index, { conversation, sent, answer }] of answered) {
    const lines = conversations.get(conversation) ?? ['conversation'];
    conversations.set(conversation, lines);
    for (const { kind, text } of sent) if (kind === 'user') lines.push(entry(kind, masker.text(text)));
    const made = byTurn.get(index) ?? [];
    for (const { kind, name, text } of answer) {
      if (kind === 'assistant' && !name) lines.push(entry(kind, masker.text(text, true)));
      if (kind === 'call') lines.push(...callLines(made.shift() as ToolCall, masker, true));
    }
  }
  const direct = calls.filter(({ mcp, turn }) => mcp && turns[turn]?.kind === 'mcp');
  const servers = [...grouped(direct, ({ mcp }) => mcp?.server)].map(([name, own]) => [
    `mcp ${name}`,
    ...own.map((call) => callLines(call, masker, false).join('\n')).sort(),
  ]);
  const blocks = [...conversations.values(), ...servers];
  return printable(
    blocks
      .map((lines) => `${lines.join('\n')}\n`)
      .sort()
      .join(''),
  );
}
