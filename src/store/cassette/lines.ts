import { isEncoded } from '../../core/text.js';

/** A longer line is split after its sentences, so that a diff shows the one that changed. */
const LONGEST_LINE = 200;
/** Short sentences share a piece, as each piece costs some 20 bytes of indentation and quotes. */
const SHORTEST_PIECE = 100;
const LONGEST_SENTENCE = 2000;
const LINE = /[^\n]*\n+|[^\n]+/g;
/** In JSON text, an escaped line break or the end of an object serves as well. */
const AFTER_SENTENCE = /(?<=[.!?] +|[。！？]|\\n|\}, ?(?! ))(?!\\n|\s)/;
const WORDS = /.{1000,1999}?(?: |$)|.{1,2000}/gsu;

function piecesOf(line: string): string[] {
  const pieces = [''];
  for (const sentence of line.split(AFTER_SENTENCE)) {
    if ((pieces.at(-1) as string).length < SHORTEST_PIECE) pieces[pieces.length - 1] += sentence;
    else pieces.push(sentence);
  }
  return pieces.flatMap((each) => (each.length > LONGEST_SENTENCE ? (each.match(WORDS) ?? []) : each));
}

/** The pieces in which a text is stored. Joined, they are the text. */
export function linesOf(text: string): string[] {
  if (isEncoded(text)) return [text];
  return (text.match(LINE) ?? []).flatMap((line) => (line.length <= LONGEST_LINE ? line : piecesOf(line)));
}
