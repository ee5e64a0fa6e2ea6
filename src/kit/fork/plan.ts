// Checks what `reprise fork` was asked for against the cassettes, before the command runs.
import path from 'node:path';
import { cassetteName, cassettesUnder, filesUnder, isUnder } from '../../app/terminal/select.js';
import { RepriseError } from '../../core/error.js';
import { type Recording, SOCKET, type ToldResult } from '../../core/exchange.js';
import type { Step } from '../../core/step.js';
import { abridged, clip, oneLine, plural } from '../../core/text.js';
import { resultsOf } from '../../dialects/conversation.js';
import { conversationOf } from '../../dialects/kept-state.js';
import { canRender } from '../../script/render/index.js';
import type { ScriptedReply } from '../../script/scripted-reply.js';
import { cassetteFolder } from '../../store/cassette/name.js';
import type { Store } from '../../store/store.js';
import { recordingKey } from '../../take/entry.js';
import { withParsedBody } from '../../trajectory/model-api.js';
import { inOrder } from '../../trajectory/timeline.js';
import { type Turn, turnsOf } from '../../trajectory/turns.js';
import { givenReply } from './given-reply.js';

export interface ForkFlags {
  turn: string;
  as: string;
  reply?: string;
  toolResult?: string;
  result?: string;
  force?: boolean;
}

export interface NumberedTurn extends Turn {
  /** As `reprise show` prints it. */
  number: number;
  key: string;
  /** The key of the turn that it goes on from. */
  previous?: string;
  recording: Recording;
}

/** `--tool-result`, and the step that it stands for. */
interface Substitute extends ToldResult {
  replaced: Step;
}

export interface ForkPlan {
  /** The folders of the two cassettes. */
  source: string;
  target: string;
  turn: NumberedTurn;
  /** The turns that began before it in the run that recorded it. */
  earlier: NumberedTurn[];
  reply?: ScriptedReply;
  substitute?: Substitute;
  /** For the turn's request. If the source is a fork, its substitutes come first, and a later one wins. */
  told: ToldResult[];
}

const MOST_NAMED = 8;
const misuse = (message: string): RepriseError => new RepriseError('bad_usage', message);

function countFrom(flag: string, text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw misuse(`${flag} must be a whole number from 1, not ${JSON.stringify(text)}.`);
}

function sourceOf(store: Store, given: string): string {
  const name = cassetteName(store.dir, given) ?? given;
  const found = cassettesUnder(store, name);
  const source = found.find((cassette) => cassette === cassetteFolder(name));
  if (source) return source;
  throw misuse(`"${given}" is a folder of cassettes. Name one of them: ${abridged(found, MOST_NAMED).join(', ')}`);
}

function targetOf(store: Store, source: string, { as: name, force }: ForkFlags): string {
  const target = cassetteFolder(name);
  if (isUnder(target, source)) throw misuse(`--as must name a cassette outside "${source}", which stays untouched.`);
  const files = store.files(target);
  if (files.length && !force)
    throw misuse(`The cassette "${target}" exists already. Choose another name, or replace it with --force.`);
  for (const { damage } of files.map((file) => store.read(target, file))) if (damage) throw damage;
  return target;
}

/** With those of the cassettes below `source`, as `reprise show` counts them too. */
export function numberedTurns(store: Store, source: string): NumberedTurn[] {
  const turns = inOrder(filesUnder(store, source), ({ location, recordings, damage }) => {
    if (damage) throw damage;
    const cassette = path.relative(store.dir, path.dirname(location)).replaceAll(path.sep, '/');
    const keys = recordings.map(({ id }) => recordingKey(cassette, path.basename(location), id));
    return turnsOf(recordings).map((turn, index) => ({
      ...turn,
      cassette,
      key: keys[index] as string,
      previous: keys[turn.follows ?? -1],
      recording: recordings[index] as Recording,
    }));
  });
  return turns.map((turn, index) => ({ ...turn, number: index + 1 })).filter(({ cassette }) => cassette === source);
}

function turnAt(turns: NumberedTurn[], number: number, source: string): NumberedTurn {
  const turn = turns.find((each) => each.number === number);
  if (!turn)
    throw misuse(`"${source}" has no turn ${number}: its last is ${turns.at(-1)?.number}. See: reprise show ${source}`);
  const { request } = turn.recording;
  if (request.method === SOCKET) throw misuse(`Turn ${number} is on a WebSocket, where a fork cannot begin.`);
  if (conversationOf(request))
    throw misuse(`Turn ${number} cannot be forked: the provider keeps its conversation, with the later turns in it.`);
  return turn;
}

function otherTurns(turns: NumberedTurn[], fits: (turn: NumberedTurn) => boolean): string {
  const numbers = turns.filter(fits).map(({ number }) => String(number));
  return numbers.length ? `These turns do: ${abridged(numbers, MOST_NAMED).join(', ')}.` : 'No turn does.';
}

const takesReply = ({ kind, recording }: NumberedTurn): boolean =>
  kind === 'model' && canRender(withParsedBody(recording.request));

const newResults = ({ kind, sent }: NumberedTurn): Step[] =>
  kind === 'model' ? sent.filter((step) => step.kind === 'result' && !step.isInline) : [];

function substituteAt(
  turn: NumberedTurn,
  turns: NumberedTurn[],
  { toolResult: text, result }: ForkFlags,
): Substitute | undefined {
  if (text === undefined && result) throw misuse('--result only chooses the result for --tool-result.');
  if (text === undefined) return undefined;
  const fresh = newResults(turn);
  if (!fresh.length) {
    const others = otherTurns(turns, (each) => newResults(each).length > 0);
    throw misuse(
      `--tool-result needs a turn that gives the model a result, and turn ${turn.number} does not. ${others}`,
    );
  }
  const chosen = result === undefined && fresh.length === 1 ? 1 : result && countFrom('--result', result);
  if (!chosen || chosen > fresh.length) {
    const choices = fresh
      .map(({ name = 'a tool', text }, index) => `--result ${index + 1} for ${name} (${clip(oneLine(text), 40)})`)
      .join(', ');
    throw misuse(`Turn ${turn.number} has ${plural(fresh.length, 'tool result')}. Choose ${choices}.`);
  }
  const position = resultsOf(withParsedBody(turn.recording.request)).length - fresh.length + chosen - 1;
  return { result: position, text, replaced: fresh[chosen - 1] as Step };
}

function beganBefore(other: NumberedTurn, turn: NumberedTurn): boolean {
  const [{ now }, own] = [other.recording.world, turn.recording.world];
  return now >= own.takeStart && (now - own.now || other.number - turn.number) < 0;
}

export function planFork(store: Store, cassette: string, flags: ForkFlags): ForkPlan {
  const source = sourceOf(store, cassette);
  const turns = numberedTurns(store, source);
  const turn = turnAt(turns, countFrom('--turn', flags.turn), source);
  if (flags.reply !== undefined && !takesReply(turn)) {
    const others = otherTurns(turns, takesReply);
    throw misuse(
      `--reply needs a turn that asks a model which a script can stand for, and turn ${turn.number} does not. ${others}`,
    );
  }
  const substitute = substituteAt(turn, turns, flags);
  return {
    source,
    turn,
    earlier: turns.filter((other) => beganBefore(other, turn)),
    reply: flags.reply === undefined ? undefined : givenReply(flags.reply),
    substitute,
    told: (turn.recording.told ?? []).concat(substitute ?? []),
    target: targetOf(store, source, flags),
  };
}
