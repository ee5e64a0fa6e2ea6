// Carries out what a fork changes in an HTTP exchange: the reply at its turn, and the tool results that go upstream.
import { bodyWithResults } from '../../dialects/conversation.js';
import type { Attempt } from '../../take/recorder.js';
import { Chunks } from '../../wire/chunks.js';
import { parseExactly, stringifyExactly } from '../../wire/json-number.js';
import type { Outcomes } from '../outcomes.js';
import type { HttpRequest } from './http-request.js';
import type { Incoming } from './incoming.js';
import { sendReply } from './respond.js';
import type { ScriptStep } from './scripted.js';

/** These describe the bytes that the client sent. */
const BODY_HEADERS = ['content-length', 'content-encoding', 'content-md5', 'x-amz-content-sha256'];

/** Sends the reply that the user has given. Unlike a script's, it is recorded. */
export function forkAnswer(request: HttpRequest, outcomes: Outcomes): ScriptStep | undefined {
  const { take, response } = request;
  const { fork } = take.options;
  const asked = request.forCassette();
  const reply = fork?.replyTo(asked);
  if (!fork || !reply) return undefined;
  return () => {
    const attempt = take.recorder.begin(asked, false);
    const told = fork.toldIn(asked.print.request);
    if (told.length) attempt.carried = { told };
    take.recorder.save(attempt, reply);
    sendReply(response, reply, 'faked');
    outcomes.finish(take, asked, 'faked', reply);
  };
}

/** The request as it goes upstream. Its recording keeps what the client sent, and notes what the model was told. */
export function withToldResults(request: HttpRequest, attempt?: Attempt): Incoming {
  const { take, incoming } = request;
  const read = request.forCassette().print.request;
  const told = take.options.fork?.toldIn(read);
  if (!told?.length) return incoming;
  if (attempt) attempt.carried = { told };
  // `read` is redacted, so the body is parsed again.
  const body = parseExactly(incoming.content.joined().toString());
  const bytes = new Chunks([Buffer.from(stringifyExactly(bodyWithResults({ ...read, body }, told)))]);
  const headers = Object.fromEntries(Object.entries(incoming.headers).filter(([name]) => !BODY_HEADERS.includes(name)));
  return { ...incoming, headers, bytes, content: bytes };
}
