import { applyEdits } from '../core/edit.js';
import type { Folders } from '../core/exchange.js';
import { grouped } from '../core/grouped.js';
import { type Json, sortedKeys, tryParse } from '../core/json.js';
import { printable } from '../core/text.js';
import { isUnder, normalPath, unusualFolders } from '../match/paths.js';
import type { Rules } from '../match/rules.js';
import { findSlots } from '../match/slot-kinds.js';
import { findSlotsInPath, newScope, type Scope, type Slot } from '../match/slots.js';
import type { ToolCall } from './calls.js';
import type { Turn } from './turns.js';

export interface SnapshotContext {
  folders: Folders;
  rules: Rules;
}

const FOLDER_KINDS = ['cwd', 'root', 'temp', 'home'] as const;

/** Puts a mark in the place of whatever matching would forgive. */
class Masker {
  readonly #scope: Scope;

  constructor(
    private readonly context: SnapshotContext,
    ids: Iterable<string>,
  ) {
    this.#scope = newScope(unusualFolders(context.folders));
    for (const id of ids) this.#scope.bound.add(id);
  }

  /** Finds a text's slots, and remembers the folders and values in them so that later texts mask those too. */
  learn(text: string): Slot[] {
    return findSlots(text, 'said', this.context.rules, this.#scope);
  }

  /** A model's dates are replayed as they were recorded, so they can stay. */
  text(text: string, isFromModel = false): string {
    return this.#marked(text, this.learn(text), isFromModel);
  }

  json(value: Json, isFromModel = false): string {
    return this.text(typeof value === 'string' ? value : JSON.stringify(sortedKeys(value)), isFromModel);
  }

  #marked(text: string, slots: Slot[], isFromModel: boolean): string {
    const markOf = ({ kind, value }: Slot): string => {
      if (kind === 'path') return this.#path(value, isFromModel);
      return kind === 'ignored' ? '' : `<${kind}>`;
    };
    const edits = slots
      .filter(({ kind }) => kind !== 'time' || !isFromModel)
      .map((slot) => ({ start: slot.start, end: slot.end, text: markOf(slot) }));
    return applyEdits(text, edits);
  }

  #path(spelled: string, isFromModel: boolean): string {
    const path = normalPath(spelled);
    const [known] = [this.#scope.learned, this.context.folders]
      .flatMap((folders) => FOLDER_KINDS.flatMap((kind) => folders[kind]?.map((folder) => ({ kind, folder })) ?? []))
      .filter(({ folder }) => isUnder(path, folder))
      .sort((a, b) => b.folder.length - a.folder.length);
    const tail = known ? path.slice(known.folder.length) : spelled;
    const marked = this.#marked(tail, findSlotsInPath(tail), isFromModel);
    if (!known) return marked;
    return `<${known.kind}>${known.kind === 'temp' ? marked.replace(/^\/[^/]+/, '/*') : marked}`;
  }
}

const entry = (label: string, text: string): string =>
  `  ${label}: ${text.trim().replace(/\r?\n/g, '\n    ')}`.replace(/[ \t]+$/gm, '');

function callLines(call: ToolCall, masker: Masker, isFromModel: boolean): string[] {
  const result = call.result ?? call.mcp?.result;
  const label = call.result === undefined && isFromModel ? 'result, not sent' : 'result';
  return [
    entry('call', `${call.name} ${masker.json(call.arguments, isFromModel)}`),
    ...(result === undefined ? [] : [entry(label, masker.json(tryParse(result) ?? result))]),
  ];
}

/**
 * Conversations, and MCP calls that no model asked for, are sorted by their text: the order of concurrent work is
 * chance. Each result stands under its call for the same reason. `ids` are those that scoped rules have found.
 */
export function snapshotOf(
  turns: readonly Turn[],
  calls: readonly ToolCall[],
  context: SnapshotContext,
  ids: Iterable<string> = [],
): string {
  const masker = new Masker(context, ids);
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
