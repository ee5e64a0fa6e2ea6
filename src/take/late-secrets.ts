import { isDeepStrictEqual } from 'node:util';
import type { Change } from '../store/change.js';
import type { Take } from './take.js';

/** The changes that hide a secret in what a take recorded before the secret's label came. */
export function hidingLateSecrets({ index, recorder, studio: { redactor } }: Take): Change[] {
  if (!recorder.hasWritten || !redactor.learnedCount) return [];
  return index.entries().flatMap(({ cassette, file, recording }) => {
    if (!recorder.own.has(recording.id)) return [];
    // Not the take's own redactor: replay could not tell where a request quotes a credential that is yet to come.
    const put = redactor.recording(recording);
    const isSame = isDeepStrictEqual([put.request, put.reply], [recording.request, recording.reply]);
    return isSame ? [] : { cassette, file, put };
  });
}
