import { at, listAt, numberAt, textAt } from '../../core/json.js';
import type { SocketApi } from '../socket-api.js';
import { gemini } from './dialect.js';

export const geminiLive: SocketApi = {
  dialect: {
    ...gemini,
    name: 'gemini-live',
    fields: {
      system: ['setup'],
      tools: [],
      messages: ['clientContent', 'client_content', 'toolResponse', 'tool_response'],
    },
    schemas: gemini.schemas?.map((path) => `setup.${path}`),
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
  turnSignal(message) {
    if (at(message, 'serverContent', 'turnComplete') || at(message, 'toolCall')) return { turn: 'over' };
    const content = at(message, 'serverContent');
    return at(content, 'modelTurn') || at(content, 'outputTranscription') ? { turn: 'running' } : {};
  },
};
