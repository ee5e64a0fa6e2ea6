import { isEncoded } from '../../core/text.js';

/** A longer line is split after its sentences, so that a diff shows the one that changed. */
const LONGEST_LINE = 200;
const LONGEST_SENTENCE = 2000;
const LINE = /[^\n]*\n+|[^\n]+/g;
/** In JSON text, an escaped line break or the end of an object serves as well. */
const AFTER_SENTENCE = /(?<=[.!?] +|[。！？]|\\n|\}, ?(?! ))(?!\\n|\s)/;
const WORDS = /.{1000,1999}?(?: |$)|.{1,2000}/gsu;

/** The pieces in which a text is stored. Joined, they are the text. */
export function linesOf(text: string): string[] {
  if (isEncoded(text)) return [text];
  return (text.match(LINE) ?? []).flatMap((line) =>
    line.length <= LONGEST_LINE
      ? line
      : line
          .split(AFTER_SENTENCE)
          .flatMap((each) => (each.length > LONGEST_SENTENCE ? (each.match(WORDS) ?? []) : each)),
  );
}
