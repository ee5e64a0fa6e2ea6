import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Config } from '../config/resolve.js';
import type { Request } from '../core/exchange.js';
import { MCP, type Recording, targetOf } from '../core/exchange.js';
import { at } from '../core/json.js';
import type { Step } from '../core/step.js';
import { clip, duration, oneLine, plural } from '../core/text.js';
import { answerOf, modelOf, stepsOf, toolName, toolsOf } from '../dialects/conversation.js';
import { subjectOf } from '../dialects/mcp.js';
import { FileStore } from '../store/file-store.js';
import { shown, TrajectoryFile } from '../store/trajectory-file.js';
import { inOrder } from '../trajectory/timeline.js';
import { stringifyExactly } from '../wire/json-number.js';
import { print, printJson, tell } from './output.js';
import { cassetteName, cassettesUnder } from './select.js';

interface Turn {
  file: string;
  target: string;
  model?: string;
  recordedAt: string;
  acceptedAt?: string;
  status: number;
  ms: number;
  tokens?: Recording['tokens'];
  /** Only if they are not those of the turn before. */
  tools?: string[];
  /** What the request adds to the turn before. */
  sent: Step[];
  answer: Step[];
}

const SHOWN_LENGTH = 600;
const squeezed = (text: string): string => text.replace(/\s+/g, '');

function rawRequest({ method, form, body }: Request): Step[] {
  const given =
    method !== MCP
      ? body
      : subjectOf(body)
        ? (at(body, 'params', 'arguments') ?? {})
        : (at(body, 'params') ?? at(body, 'result'));
  if (form === 'none' || given === undefined) return [];
  const name = method === MCP ? subjectOf(body) : undefined;
  return [{ kind: name ? 'call' : 'user', name: name ?? form, text: stringifyExactly(given) }];
}

function turnsOf({ location, recordings }: TrajectoryFile): Turn[] {
  let history: Step[] = [];
  let knownTools = '';
  return recordings.map((recording) => {
    const { request, reply, world, acceptedAt, tokens } = recording;
    const steps = stepsOf(request);
    const answer = answerOf(recording).steps;
    // Clients drop reasoning and print arguments anew when they send a reply back.
    let [known, next] = [0, 0];
    for (; known < steps.length; known++, next++) {
      const step = steps[known] as Step;
      while (history[next]?.kind === 'reasoning' && step.kind !== 'reasoning') next++;
      const old = history[next];
      if (
        old?.kind !== step.kind ||
        (old.text !== step.text && squeezed(old.text || '{}') !== squeezed(step.text || '{}'))
      )
        break;
    }
    history = [...steps, ...answer];
    const tools = toolsOf(request).map(
      (tool) => toolName(tool) ?? String(Object(tool).type ?? Object.keys(Object(tool))),
    );
    const hasNewTools = tools.join() !== knownTools;
    knownTools = tools.join();
    const rawReply =
      reply.framing === 'base64' ? `[${reply.headers['content-type'] ?? 'binary'}]` : reply.frames.join('');
    return {
      file: shown(location),
      target: targetOf(request),
      model: modelOf(request),
      recordedAt: new Date(world.now).toISOString(),
      acceptedAt,
      status: reply.status,
      ms: reply.times.at(-1) ?? 0,
      tokens,
      tools: hasNewTools ? tools : undefined,
      sent: steps.length ? steps.slice(known) : rawRequest(request),
      answer: answer.length || request.method === MCP ? answer : [{ kind: 'assistant', name: 'body', text: rawReply }],
    };
  });
}

function stepText({ kind, name, text }: Step, isFull: boolean): string {
  const isTool = kind === 'call' || kind === 'result';
  const label = isTool || !name ? kind : kind === 'user' ? 'request' : 'reply';
  const body =
    isFull || text.length <= SHOWN_LENGTH ? text : `${clip(text, SHOWN_LENGTH)} [${plural(text.length, 'character')}]`;
  const said = isTool && name ? `${name}${kind === 'call' ? ' ' : ' → '}${body}` : body;
  return `    ${label.padEnd(10)}${said.trimEnd().replace(/\r?\n/g, `\n${' '.repeat(14)}`)}`;
}

function turnText(turn: Turn, number: number, isFull: boolean): string {
  const { tokens, tools } = turn;
  const facts = [
    turn.target,
    turn.model,
    !turn.target.startsWith(MCP) && turn.status,
    duration(turn.ms),
    tokens && `${tokens.input} in, ${tokens.output} out`,
    turn.acceptedAt && 'accepted, not recorded',
  ];
  const lines = [
    `  ${number}. ${facts.filter(Boolean).join('  ')}`,
    ...(tools?.length ? [`    tools     ${tools.join(', ')}`] : []),
  ];
  return [...lines.map(oneLine), ...[...turn.sent, ...turn.answer].map((step) => stepText(step, isFull))].join('\n');
}

/** `given` is a cassette, or the path of a cassette or of one file. With none, and no default cassette, all are shown. */
function filesOf(config: Config, given: string | undefined): TrajectoryFile[] {
  const name = given ?? config.cassette;
  const file = [path.resolve(name), path.resolve(config.dir, name)].find(
    (each) => each.endsWith('.json') && existsSync(each),
  );
  if (file) return [new TrajectoryFile(file).refresh()];
  const store = new FileStore(config.dir, false);
  const isAll = given === undefined && name === 'default' && !existsSync(path.join(config.dir, name));
  const cassettes = cassettesUnder(
    store,
    isAll && store.cassettes().length ? undefined : cassetteName(config.dir, name),
  );
  const files = cassettes.flatMap((cassette) => store.files(cassette).map((each) => store.read(cassette, each)));
  return files.sort((a, b) => (a.recordings[0]?.world.now ?? 0) - (b.recordings[0]?.world.now ?? 0));
}

export function show(
  config: Config,
  name: string | undefined,
  { json, full }: { json?: boolean; full?: boolean },
): number {
  const files = filesOf(config, name);
  const turns = inOrder(files, turnsOf);
  if (json) printJson(turns);
  else {
    const seen = new Set<string>();
    let lastTalk = '';
    for (const [index, turn] of turns.entries()) {
      const isNew = !seen.has(turn.file) || (turn.file !== lastTalk && !turn.target.startsWith(MCP));
      seen.add(turn.file);
      if (!turn.target.startsWith(MCP)) lastTalk = turn.file;
      if (isNew) print(`${index ? '\n' : ''}${turn.file}  (recorded ${turn.recordedAt.slice(0, 10)})`);
      print(turnText(turn, index + 1, !!full));
    }
    const sum = (side: 'input' | 'output'): number =>
      turns.reduce((total, { tokens }) => total + (tokens?.[side] ?? 0), 0);
    print(
      `\n${plural(turns.length, 'exchange')}, ${plural(sum('input'), 'token')} in, ${sum('output').toLocaleString('en-US')} out`,
    );
  }
  const damage = files.flatMap((file) => file.damage ?? []);
  for (const { message } of damage) tell(`✗ ${message}`);
  return damage.length ? 1 : 0;
}
