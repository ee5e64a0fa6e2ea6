import { applyEdits, type Edit, type Span } from '../core/edit.js';
import type { Reply } from '../core/exchange.js';
import { addTo } from '../core/grouped.js';
import { at, isObject, type Json, labelOf, textAt, tryParse } from '../core/json.js';
import { isOpaqueKey, isSignedKey } from '../core/opaque-keys.js';
import { type Event, readEvent } from './event.js';
import { FrameLayout } from './frame-layout.js';
import { decoded, editsInText, type Literal, literalsOf, type Path } from './json-literals.js';

export type TextKind = 'plain' | 'signed' | 'opaque';
type EditFinder = (text: string, kind: TextKind, field?: string) => Edit[];

interface TextFragment extends Span {
  frame: number;
  length: number;
  isLiteral: boolean;
}

/** One text of a reply: a single string, or the deltas of one content block or tool call, joined. */
interface JoinedText {
  kind: TextKind;
  text: string;
  pieces: TextFragment[];
  isAlone: boolean;
  /** The JSON key of its first occurrence. */
  field?: string;
  /** The strings inside, if the text is itself JSON, as tool arguments are. */
  inner?: Literal[] | null;
}

/** A string of a frame. If it is a delta, `name` identifies the text that it continues. */
interface FrameString {
  literal: Literal;
  kind: TextKind;
  name?: string;
}

/** Reads the frame with this number, if it has the reader's layout. */
type LayoutReader = (frame: number) => boolean;

const FEWEST_FOR_LAYOUTS = 16;
const FREE_LAYOUTS = 8;
const RECENT_LAYOUTS = 4;
const LONGEST_BY_FIELD = 256;

/** Keys under which providers stream a text piece by piece. */
const DELTA_KEY =
  /^(?:delta|text|content|value|arguments|partial_json|input|response|completion|generation|outputText|thinking|reasoning|reasoning_content|summary|refusal|transcript|tool_plan|stringValue|token|chunk|answer|output|\w+Delta|\w+_delta)$/;
/** Fields of an event that say which block it continues. */
const BLOCK_FIELDS = [
  'type',
  'event_type',
  'index',
  'output_index',
  'content_index',
  'summary_index',
  'contentBlockIndex',
  'stream_id',
];

/** Keys below which strings are never deltas, whatever their own key: parsed tool arguments, and log probabilities. */
const WHOLE_KEY = /^(?:args|arguments|logprobs\w*)$/;

/** The AI SDK's events have an id in place of an index. Other streams may give each event an id of its own. */
const blockIdOf = ({ data }: Event): string | undefined =>
  /^(?:text|reasoning|tool)-/.test(textAt(data, 'type') ?? '')
    ? (textAt(data, 'id') ?? textAt(data, 'toolCallId'))
    : undefined;

/** Names the text that the string at `path` continues; undefined if it is not a delta. `label` spells a block's id. */
export function joinedTextName(event: Event, path: Path, label: (id: string) => unknown = String): string | undefined {
  if (!DELTA_KEY.test(String(path.at(-1) ?? 'delta'))) return undefined;
  if (path.slice(0, -1).some((key) => WHOLE_KEY.test(String(key)))) return undefined;
  const id = blockIdOf(event);
  return placeName(event, path) + (id === undefined ? '' : ` ${label(id)}`);
}

/**
 * A key for a position in an answer, such as the first choice's content, that is the same in each event of a stream.
 */
export function placeName(event: Event, path: Path): string {
  let name = `${event.name} ${BLOCK_FIELDS.map((field) => labelOf(at(event.data, field)))}`;
  let here: Json | undefined = event.data;
  for (const [depth, key] of path.entries()) {
    here = at(here, key);
    // Choices and parallel tool calls carry their own index. Gemini's parts have none, and go on from frame to frame.
    const label = path[depth - 1] === 'parts' ? at(here, 'thought') : (at(here, 'index') ?? key);
    name += `/${typeof key === 'number' ? labelOf(label) : key}`;
  }
  return name;
}

/** Gives a test for the values of an event that `joinedTextName` may read. */
export function namesPlace(event: Event): (path: Path) => boolean {
  const fields = [...BLOCK_FIELDS, 'thought', ...(blockIdOf(event) === undefined ? [] : ['id', 'toolCallId'])];
  return (path) => path.some((key) => fields.includes(String(key)));
}

export const isDeltaKey = (key: string): boolean => DELTA_KEY.test(key);
export const isArgumentsKey = (key: string | number): boolean =>
  key === 'args' || key === 'arguments' || key === 'input';

/** True inside a tool call's parsed arguments, where no key means anything to the provider. */
export const isInArguments = (path: Path): boolean =>
  path.some((key, depth) => depth < path.length - 1 && isArgumentsKey(key));

const fieldOf = ({ path, isKey }: Literal): string => (isKey ? '' : String(path.at(-1)));

/** The AI SDK has reasoning under `text` or `delta`, and only a later event may bring its signature. */
const isSdkReasoning = ({ data }: Event, path: Path): boolean =>
  (path.at(-1) === 'text' || path.at(-1) === 'delta') &&
  /^reasoning(?:-delta)?$/.test(textAt(data, ...path.slice(0, -1), 'type') ?? '');

function kindAt(event: Event, path: Path): TextKind {
  if (isInArguments(path)) return 'plain';
  if (isOpaqueKey(String(path.at(-1)))) return 'opaque';
  return path.some((key) => isSignedKey(String(key))) || isSdkReasoning(event, path) ? 'signed' : 'plain';
}

/** Splits edits of a joined text among its pieces. A replacement goes whole into the piece where its edit starts. */
export function spread<T extends { length: number }>(
  edits: Edit[],
  pieces: T[],
  give: (piece: T, edits: Edit[]) => void,
): void {
  let offset = 0;
  let first = 0;
  for (const piece of pieces) {
    const end = offset + piece.length;
    const own: Edit[] = [];
    while (first < edits.length && (edits[first] as Edit).end <= offset) first++;
    for (let index = first; piece.length && index < edits.length && (edits[index] as Edit).start < end; index++) {
      const edit = edits[index] as Edit;
      const text = edit.start >= offset ? edit.text : '';
      own.push({ start: Math.max(0, edit.start - offset), end: Math.min(edit.end, end) - offset, text });
    }
    if (own.length) give(piece, own);
    offset = end;
  }
}

/**
 * The texts of a reply with their deltas joined, as a client reads them. Editing them leaves all other bytes as they
 * are.
 */
export class ReplyText {
  readonly #texts: JoinedText[] = [];
  readonly #named = new Map<string, JoinedText>();
  readonly #alone: Record<TextKind, Map<string, JoinedText>> = {
    plain: new Map(),
    signed: new Map(),
    opaque: new Map(),
  };
  /** Strings that stand alone and are equal, such as the id in every frame, are searched once. */
  readonly #duplicates = new Map<JoinedText, TextFragment[]>();

  /**
   * A one-entry cache. Not a `WeakRef`, which keeps every target alive until the next tick: a command may read all
   * replies in one tick.
   */
  static #last?: ReplyText;
  static #forget = (): void => {
    ReplyText.#last = undefined;
  };

  /** `joinsLines` is false for a file of JSON lines, whose lines are not deltas of each other. */
  static of(reply: Pick<Reply, 'framing' | 'frames'>, joinsLines: boolean): ReplyText {
    // Saving a reply reads it twice in a row: for its paths, and for its secrets.
    const last = ReplyText.#last;
    if (!last) setImmediate(ReplyText.#forget).unref();
    const text =
      last?.reply.frames === reply.frames
        ? last
        : new ReplyText(reply, joinsLines, reply.frames.length >= FEWEST_FOR_LAYOUTS);
    ReplyText.#last = text;
    return text;
  }

  /**
   * With `skipsRepeats`, a frame with the layout of an earlier one adds only its deltas and the strings that have
   * changed.
   */
  private constructor(
    private readonly reply: Pick<Reply, 'framing' | 'frames'>,
    private readonly joinsLines: boolean,
    private readonly skipsRepeats: boolean,
  ) {
    const { framing, frames } = reply;
    const joins = framing !== 'whole' && (framing !== 'lines' || joinsLines);
    let recent: LayoutReader[] = [];
    let parsed = 0;
    for (let frame = 0; framing !== 'base64' && frame < frames.length; frame++) {
      if (recent.some((read) => read(frame))) continue;
      const event = readEvent(framing, frames[frame] as string);
      const literals = this.#read(frame, event, joins);
      // Building a layout costs more than parsing, so stop building them if the stream's layout keeps changing.
      if (skipsRepeats && isObject(event.data) && ++parsed < FREE_LAYOUTS + frame / 4)
        recent = [this.#readerLike(frame, event, literals), ...recent.slice(0, RECENT_LAYOUTS - 1)];
    }
  }

  #read(frame: number, event: Event, joins: boolean): FrameString[] {
    const text = this.reply.frames[frame] as string;
    const addRaw = (start: number, end: number, name?: string): void => {
      if (end > start)
        this.#add(text.slice(start, end), 'plain', { frame, start, end, length: end - start, isLiteral: false }, name);
    };
    addRaw(0, event.start);
    addRaw(event.end, text.length);
    if (event.data === undefined) addRaw(event.start, event.end, joins ? `raw ${event.name}` : undefined);
    return (event.data === undefined ? [] : literalsOf(text, event)).map((literal) => {
      const { start, end, path, isKey, value } = literal;
      const kind = isKey ? 'plain' : kindAt(event, path);
      const name = joins && !isKey ? joinedTextName(event, path) : undefined;
      this.#add(value, kind, { frame, start, end, length: value.length, isLiteral: true }, name, fieldOf(literal));
      return { literal, kind, name };
    });
  }

  #readerLike(model: number, event: Event, placed: FrameString[]): LayoutReader {
    const { frames } = this.reply;
    const literals = placed.map(({ literal }) => literal);
    const layout = FrameLayout.of(frames[model] as string, literals, namesPlace(event));
    return (frame) =>
      !!layout?.read(frames[frame] as string, (index, start, spelling, isRepeat) => {
        const { literal, kind, name } = placed[index] as FrameString;
        if (isRepeat && name === undefined) return;
        const value = decoded(spelling);
        const piece = { frame, start, end: start + spelling.length, length: value.length, isLiteral: true };
        this.#add(value, kind, piece, name, fieldOf(literal));
      });
  }

  #add(text: string, kind: TextKind, piece: TextFragment, name?: string, field?: string): void {
    const texts = name === undefined ? this.#alone[kind] : this.#named;
    // The field is part of what a short text means: `admin` may be both the user and the password.
    const key = name ?? (text.length < LONGEST_BY_FIELD ? `${field} ${text}` : text);
    const joined = texts.get(key);
    if (!joined) {
      const created = { kind, text, pieces: [piece], isAlone: name === undefined, field };
      texts.set(key, created);
      this.#texts.push(created);
    } else if (name !== undefined) {
      joined.text += text;
      joined.pieces.push(piece);
    } else addTo(this.#duplicates, joined, piece);
  }

  /** All texts joined, for a quick check whether something occurs at all. */
  all(): string {
    return this.#texts.flatMap((joined) => innerOf(joined)?.map((literal) => literal.value) ?? joined.text).join('\n');
  }

  /** The frames after the edits that `find` asks for; the same list if there are none. */
  edit(find: EditFinder): string[] {
    const { frames } = this.reply;
    const byFrame = new Map<number, Edit[]>();
    const give = (piece: TextFragment, edits: Edit[]): void => {
      const placed = piece.isLiteral
        ? editsInText(frames[piece.frame] as string, piece, edits)
        : edits.map((edit) => ({ ...edit, start: piece.start + edit.start, end: piece.start + edit.end }));
      for (const edit of placed) addTo(byFrame, piece.frame, edit);
    };
    for (const joined of this.#texts) {
      const edits = findIn(joined, find);
      if (!edits.length) continue;
      // Later frames repeat this string and were skipped. Read all of them, as they need the edit too.
      if (joined.isAlone && this.skipsRepeats) return new ReplyText(this.reply, this.joinsLines, false).edit(find);
      spread(edits, joined.pieces, give);
      for (const duplicate of this.#duplicates.get(joined) ?? []) give(duplicate, edits);
    }
    if (!byFrame.size) return frames;
    return frames.map((frame, index) => applyEdits(frame, byFrame.get(index)?.sort((a, b) => a.start - b.start) ?? []));
  }
}

function innerOf(joined: Pick<JoinedText, 'text' | 'inner'>): Literal[] | null {
  if (joined.inner === undefined) {
    joined.inner = /^\s*[{[]/.test(joined.text) && tryParse(joined.text) !== undefined ? literalsOf(joined.text) : null;
  }
  return joined.inner;
}

/** In JSON text, looks into each string and escapes the replacement for it, to any depth. */
function findIn(joined: Pick<JoinedText, 'text' | 'kind' | 'inner' | 'field'>, find: EditFinder): Edit[] {
  const inner = innerOf(joined);
  if (!inner) return find(joined.text, joined.kind, joined.field);
  return inner.flatMap((literal) =>
    editsInText(
      joined.text,
      literal,
      findIn({ text: literal.value, kind: joined.kind, field: fieldOf(literal) }, find),
    ),
  );
}
