import { at, type Json, labelOf, numberAt, textAt } from '../../core/json.js';
import { isAboutAccount, isRefusal } from '../failure.js';
import type { SocketApi, TurnSignal } from '../socket-api.js';
import { openaiResponses } from './dialect.js';

const TRANSIENT =
  /server_error|rate_limit|quota|overloaded|api_key|authentication|expired|limit_reached|previous_response/;

function turnSignalOf(message: Json | undefined): TurnSignal {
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
export const errorEvent = (code: string, message: string): Json => ({
  type: 'error',
  status: 400,
  ...openaiResponses.error(400, code, message).body,
});

export const responsesSocket: SocketApi = {
  dialect: { ...openaiResponses, bookkeeping: [...openaiResponses.bookkeeping, 'event_id'] },
  hasFallback: true,
  standsAlone: (message) => isCreate(message) && !at(message, 'previous_response_id') && !at(message, 'conversation'),
  asksForTurn: isCreate,
  turnSignal: turnSignalOf,
  errorEvent,
};

export const realtimeSocket: SocketApi = {
  dialect: {
    ...openaiResponses,
    name: 'openai-realtime',
    fields: { system: ['session', 'response'], tools: [], messages: ['item'] },
    schemas: ['session.tools.parameters', 'response.tools.parameters'],
    bookkeeping: ['event_id'],
    defaults: {},
    takesBareText: false,
    storesAnswers: false,
  },
  greets: true,
  isSetup: (message) => /^(?:transcription_)?session\.update$/.test(textAt(message, 'type') ?? ''),
  asksForTurn: isCreate,
  turnSignal: turnSignalOf,
  errorEvent,
};
