import { isDeepStrictEqual } from 'node:util';
import { MCP, type Recording, type Redacted } from '../core/exchange.js';
import { dialectOf, isGeneration } from '../dialects/choose.js';
import { isGenerated, looksRandom } from '../redact/randomness.js';
import type { Redactor } from '../redact/redactor.js';
import type { Change } from '../store/change.js';
import type { Take } from './take.js';

const knowing = (redactor: Redactor, secrets: string[]): Redactor =>
  secrets.reduce((each, secret) => each.knowing(secret), redactor);

/** The changes that hide a secret in what a take recorded before it was labelled, or sent as a credential. */
export function hidingLateSecrets({ parts, run: { redactor } }: Take): Change[] {
  const sent = [...new Set(parts.flatMap((part) => part.redactor.credentials))];
  return parts.flatMap(({ index, recorder }) => {
    if (!recorder.hasWritten) return [];
    const late = sent.filter((secret) => !recorder.firstCredentials?.includes(secret));
    if (!late.length && !redactor.learnedCount) return [];
    // On replay, nothing marks the value yet in those requests, so only one that looks random can be found again.
    // An example such as `test-token-123` stays the model's, even if a tool then sends it.
    const isFindable = (secret: string): boolean =>
      isGenerated(secret) || (looksRandom(secret) && !redactor.modelValues.cameFirst(secret));
    const [findable, all] = [knowing(redactor, late.filter(isFindable)), knowing(redactor, late)];
    const hide = (recording: Recording): Redacted<Recording> => {
      const { request, reply } = recording;
      const isModels = request.method !== MCP && isGeneration(dialectOf(request));
      return findable.recording(isModels ? recording : { ...recording, reply: all.reply(reply, request) });
    };
    return index.entries().flatMap(({ cassette, file, recording }) => {
      if (!recorder.own.has(recording.id)) return [];
      const put = hide(recording);
      const isSame = isDeepStrictEqual([put.request, put.reply], [recording.request, recording.reply]);
      return isSame ? [] : { cassette, file, put };
    });
  });
}
