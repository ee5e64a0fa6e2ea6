import path from 'node:path';
import type { Config } from '../app/config/resolve.js';
import { withStore } from '../app/open-store.js';
import { print, printJson, tell } from '../app/terminal/output.js';
import { cassetteName, filesUnder, isUnder, onlyUnder } from '../app/terminal/select.js';
import type { Recording } from '../core/exchange.js';
import { shown } from '../core/files.js';
import { withoutEscapes } from '../core/json-escapes.js';
import type { Step } from '../core/step.js';
import { sumOf } from '../core/sum.js';
import { clip, duration, oneLine, plural } from '../core/text.js';
import type { Choice } from '../dialects/transcript.js';
import type { Store, StoredTrajectory } from '../store/store.js';
import { givenFile, isFile } from '../trajectory/given-paths.js';
import { inOrder } from '../trajectory/timeline.js';
import { type Turn, turnsOf } from '../trajectory/turns.js';

interface StoredTurn extends Turn {
  file: string;
  recordedAt: string;
  acceptedAt?: string;
}

const SHOWN_LENGTH = 600;

const storedTurns = ({ location, recordings }: StoredTrajectory): StoredTurn[] =>
  turnsOf(recordings).map((turn, index) => {
    const { world, acceptedAt } = recordings[index] as Recording;
    return { file: shown(location), ...turn, recordedAt: new Date(world.now).toISOString(), acceptedAt };
  });

const row = (label: string, text: string): string =>
  `    ${label.padEnd(10)}${text.trimEnd().replace(/\r?\n/g, `\n${' '.repeat(14)}`)}`;

function shortened(given: string, isFull: boolean): string {
  const text = withoutEscapes(given);
  return isFull || text.length <= SHOWN_LENGTH
    ? text
    : `${clip(text, SHOWN_LENGTH)} [${plural(text.length, 'character')}]`;
}

function stepText({ kind, name, text, replaces, isError }: Step, isFull: boolean): string {
  const isTool = kind === 'call' || kind === 'result';
  // A step that has a name but is not a tool call or result is a raw body, which no dialect has parsed.
  const side = kind === 'user' ? 'request' : 'reply';
  const label = isTool || !name ? kind : side;
  const cut = (whole: string): string => shortened(whole, isFull);
  const body = replaces === undefined ? cut(text) : `${cut(text)}\n(told in place of: ${cut(replaces)})`;
  const said = isTool && name ? `${name}${kind === 'call' ? ' ' : ' → '}${body}` : body;
  return row(isError ? 'failed' : label, said);
}

function replyLines({ answer, ending, alternatives = [], sources = [], error }: Turn, isFull: boolean): string[] {
  const note = (label: string, text?: string): string[] => (text ? [row(label, shortened(text, isFull))] : []);
  const linesOf = (choice: Choice): string[] => [
    ...choice.answer.map((step) => stepText(step, isFull)),
    ...note('ending', choice.ending),
  ];
  // An error's message stands for its body.
  const said = error && !isFull ? answer.filter(({ name, kind }) => kind !== 'assistant' || !name) : answer;
  return [
    ...linesOf({ answer: said, ending }),
    ...note('error', error),
    ...alternatives.flatMap((choice, index) => [`    choice ${index + 2}`, ...linesOf(choice)]),
    ...sources.flatMap(({ title, url, quote }) =>
      note('source', [title, url, (isFull || !url) && quote].filter(Boolean).join('  ')),
    ),
  ];
}

function turnText(turn: StoredTurn, number: number, isFull: boolean): string {
  const { tokens, tools } = turn;
  const facts = [
    turn.target,
    turn.model,
    turn.kind !== 'mcp' && turn.status,
    duration(turn.ms),
    tokens && `${tokens.input} in, ${tokens.output} out`,
    turn.acceptedAt && 'accepted, not recorded',
  ];
  const lines = [
    `  ${number}. ${facts.filter(Boolean).join('  ')}`,
    ...(tools?.length ? [`    tools     ${tools.join(', ')}`] : []),
  ];
  return [...lines.map(oneLine), ...turn.sent.map((step) => stepText(step, isFull)), ...replyLines(turn, isFull)].join(
    '\n',
  );
}

/** `given` is a cassette or its path. With none, and no default cassette, all are shown. */
function filesOf(store: Store, config: Config, given: string | undefined): StoredTrajectory[] {
  const name = given ?? config.cassette;
  const isAll = given === undefined && name === 'default' && !store.cassettes().some((each) => isUnder(each, name));
  return filesUnder(store, isAll && store.cassettes().length ? undefined : cassetteName(config.dir, name));
}

export async function show(
  config: Config,
  name: string | undefined,
  { json, full }: { json?: boolean; full?: boolean },
): Promise<number> {
  const file = name?.endsWith('.json') && [path.resolve(name), path.resolve(config.dir, name)].find(isFile);
  const files = file
    ? [givenFile(file, config.dir)]
    : await withStore(config, (store) => filesOf(store, config, name), onlyUnder(cassetteName(config.dir, name)));
  const turns = inOrder(files, storedTurns);
  if (json) printJson(turns);
  else {
    const seen = new Set<string>();
    let lastModelFile = '';
    for (const [index, turn] of turns.entries()) {
      const isNew = !seen.has(turn.file) || (turn.file !== lastModelFile && turn.kind !== 'mcp');
      seen.add(turn.file);
      if (turn.kind !== 'mcp') lastModelFile = turn.file;
      // As git's diff driver it reads a temp copy, whose name would be one more difference.
      if (isNew) print(`${index ? '\n' : ''}${file ? '' : `${turn.file}  `}(recorded ${turn.recordedAt.slice(0, 10)})`);
      print(turnText(turn, index + 1, !!full));
    }
    const sum = (side: 'input' | 'output'): number => sumOf(turns, ({ tokens }) => tokens?.[side] ?? 0);
    print(
      `\n${plural(turns.length, 'exchange')}, ${plural(sum('input'), 'token')} in, ${sum('output').toLocaleString('en-US')} out`,
    );
  }
  const damage = files.flatMap((file) => file.damage ?? []);
  for (const { message } of damage) tell(`✗ ${message}`);
  return damage.length ? 1 : 0;
}
