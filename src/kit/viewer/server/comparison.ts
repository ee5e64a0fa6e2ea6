import { RepriseError } from '../../../core/error.js';
import { clip, plural, shellWords } from '../../../core/text.js';
import type { Redactor } from '../../../redact/redactor.js';
import { diffThreads } from '../../evals/answers/diff.js';
import { changedIn, totals } from '../../evals/answers/diff-text.js';
import { type Thread, threadsOf } from '../../evals/answers/diff-threads.js';
import type { Compared } from '../api.js';
import type { CassetteReader } from './cassette-reader.js';

/** The thread that compares also answers every other page. */
const MOST_FILES = 10_000;
const MOST_SHOWN = 100;
const MOST_CHANGES = 20;
const LONGEST = 5000;

/** Two cassettes, with wording compared as text: the viewer calls no model. */
export async function compared(
  reader: CassetteReader,
  redactor: Redactor,
  before: string,
  after: string,
): Promise<Compared> {
  if ([before, after].some((cassette) => reader.find(cassette).length > MOST_FILES)) {
    const command = shellWords(['reprise', 'diff', before, after]);
    throw new RepriseError(
      'bad_request',
      `The viewer compares cassettes of up to ${plural(MOST_FILES, 'file')}. Run: ${command}`,
    );
  }
  const threadsIn = (cassette: string): Thread[] =>
    reader.find(cassette).flatMap((file) => {
      const { recordings, damage } = reader.read(cassette, file);
      if (damage) throw damage;
      const clean = recordings.map((recording) => redactor.recording(recording));
      return threadsOf(clean, '', file);
    });
  const diff = await diffThreads(threadsIn(before), threadsIn(after));
  const changed = changedIn(diff);
  const threads = changed.slice(0, MOST_SHOWN).map(({ verdict, title, notes, differences, ...files }) => ({
    verdict,
    title,
    before: files.before,
    after: files.after,
    notes:
      differences.length > MOST_CHANGES
        ? [...notes, `the first ${MOST_CHANGES} of ${plural(differences.length, 'change')}`]
        : notes,
    changes: differences.slice(0, MOST_CHANGES).map((each) => ({
      place: each.summary,
      recorded: clip(each.before, LONGEST),
      present: clip(each.after, LONGEST),
    })),
  }));
  const more = changed.length > MOST_SHOWN ? ` The first ${MOST_SHOWN} that differ are shown.` : '';
  return { summary: `${totals(diff)}.${more} Wording is compared as text, not by meaning.`, threads };
}
