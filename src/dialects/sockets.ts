import { at, type Json, labelOf, listAt, numberAt, textAt } from '../core/json.js';
import type { Dialect } from './dialect.js';
import { isAboutAccount, isRefusal } from './failure.js';
import { gemini } from './gemini.js';
import { generic } from './generic.js';
import { openaiResponses } from './openai-responses.js';

/** What a message of the server says about the turn with this id. `refused`: a turn that was asked for will not begin. */
interface Beat {
  turn?: 'running' | 'over' | 'refused';
  id?: string;
  /** True for a failure that tells of the key, the account or the moment. */
  isTransient?: boolean;
}

/** An API that is spoken over a WebSocket. */
export interface SocketApi {
  dialect: Dialect;
  /** True if clients use HTTP when the handshake gets 426. */
  hasFallback?: boolean;
  /** True if the server speaks first, with one message. */
  greets?: boolean;
  /** True for a message that only sets the session up, and gets one message in return. */
  isSetup?(message: Json): boolean;
  /** True for a message whose answer does not depend on the socket's earlier ones. */
  standsAlone?(message: Json): boolean;
  asksForTurn?(message: Json): boolean;
  /** Absent if nothing is known of the API's turns. */
  beat?(message: Json | undefined): Beat;
  /** Absent if the API reports errors only in the close frame. */
  errorEvent?(code: string, message: string): Json;
}

const TRANSIENT =
  /server_error|rate_limit|quota|overloaded|api_key|authentication|expired|limit_reached|previous_response/;

function openaiBeat(message: Json | undefined): Beat {
  const type = textAt(message, 'type');
  const id = textAt(message, 'response', 'id');
  if (type === 'response.created') return { turn: 'running', id };
  if (type === 'error') {
    const status = numberAt(message, 'status') ?? 400;
    const words = `${labelOf(at(message, 'error', 'type'))} ${labelOf(at(message, 'error', 'code') ?? at(message, 'code'))}`;
    const mayPass = ![400, 404, 422].includes(status) || TRANSIENT.test(words) || isAboutAccount(message);
    return { turn: 'refused', isTransient: mayPass && !isRefusal(message) };
  }
  if (!/^response\.(?:completed|incomplete|failed|done)$/.test(type ?? '')) return {};
  return {
    turn: 'over',
    id,
    isTransient: (type === 'response.failed' || at(message, 'response', 'status') === 'failed') && !isRefusal(message),
  };
}

const isCreate = (message: Json): boolean => at(message, 'type') === 'response.create';
const errorEvent = (code: string, message: string): Json => ({
  type: 'error',
  status: 400,
  ...openaiResponses.error(400, code, message).body,
});

const responses: SocketApi = {
  dialect: { ...openaiResponses, bookkeeping: [...openaiResponses.bookkeeping, 'event_id'] },
  hasFallback: true,
  standsAlone: (message) => isCreate(message) && !at(message, 'previous_response_id') && !at(message, 'conversation'),
  asksForTurn: isCreate,
  beat: openaiBeat,
  errorEvent,
};

const realtime: SocketApi = {
  dialect: {
    ...openaiResponses,
    name: 'openai-realtime',
    fields: { system: ['session', 'response'], tools: [], messages: ['item'] },
    bookkeeping: ['event_id'],
    defaults: {},
  },
  greets: true,
  isSetup: (message) => /^(?:transcription_)?session\.update$/.test(textAt(message, 'type') ?? ''),
  asksForTurn: isCreate,
  beat: openaiBeat,
  errorEvent,
};

const geminiLive: SocketApi = {
  dialect: {
    ...gemini,
    name: 'gemini-live',
    fields: {
      system: ['setup'],
      tools: [],
      messages: ['clientContent', 'client_content', 'toolResponse', 'tool_response'],
    },
    defaults: {},
    steps(message) {
      const results = listAt(message, 'functionResponses').map((functionResponse) => ({ functionResponse }));
      return [...listAt(message, 'turns'), { parts: results }].flatMap(gemini.steps);
    },
    read(data, answer) {
      const calls = listAt(data, 'toolCall', 'functionCalls').map((functionCall) => ({ functionCall }));
      const spoken = { text: textAt(data, 'serverContent', 'outputTranscription', 'text') ?? '' };
      const parts = [...listAt(data, 'serverContent', 'modelTurn', 'parts'), spoken, ...calls];
      gemini.read({ candidates: [{ content: { parts } }] }, answer);
      const count = (name: string): number | undefined => numberAt(data, 'usageMetadata', name);
      answer.count(count('promptTokenCount'), count('responseTokenCount'));
    },
  },
  isSetup: (message) => !!at(message, 'setup'),
  asksForTurn(message) {
    const content = at(message, 'clientContent') ?? at(message, 'client_content');
    return !!(at(content, 'turnComplete') ?? at(content, 'turn_complete'));
  },
  beat(message) {
    if (at(message, 'serverContent', 'turnComplete') || at(message, 'toolCall')) return { turn: 'over' };
    const content = at(message, 'serverContent');
    return at(content, 'modelTurn') || at(content, 'outputTranscription') ? { turn: 'running' } : {};
  },
};

const BY_PATH: [RegExp, SocketApi][] = [
  [/\/responses$/, responses],
  [/\/realtime$/, realtime],
  [/[./]BidiGenerateContent(?:Constrained)?$/, geminiLive],
];
const other: SocketApi = { dialect: generic, errorEvent };

export const socketApiOf = (path: string): SocketApi => BY_PATH.find(([pattern]) => pattern.test(path))?.[1] ?? other;
