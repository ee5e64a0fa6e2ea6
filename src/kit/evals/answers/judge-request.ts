import type { JsonObject } from '../../../core/json.js';

export interface Question {
  model: string;
  system: string;
  user: string;
  /** The JSON Schema of the reply. */
  schema: JsonObject;
  temperature?: number;
}

type Form = (question: Question) => { path: string; body: JsonObject };

const NAME = 'verdict';
const heat = ({ temperature }: Question): JsonObject => (temperature === undefined ? {} : { temperature });
const nested = (key: string, value: JsonObject): JsonObject => (Object.keys(value).length ? { [key]: value } : {});

const messages = ({ model, system, user }: Question): JsonObject => ({
  model,
  messages: [
    { role: 'system', content: system },
    { role: 'user', content: user },
  ],
});

const chat =
  (path: string, format?: JsonObject): Form =>
  (question) => ({
    path,
    body: {
      ...messages(question),
      ...heat(question),
      response_format: format ?? {
        type: 'json_schema',
        json_schema: { name: NAME, strict: true, schema: question.schema },
      },
    },
  });

const claude = (question: Question): JsonObject => ({
  max_tokens: 8192,
  system: question.system,
  messages: [{ role: 'user', content: question.user }],
  ...heat(question),
  output_config: { format: { type: 'json_schema', schema: question.schema } },
});

const google = (question: Question): JsonObject => ({
  systemInstruction: { parts: [{ text: question.system }] },
  contents: [{ role: 'user', parts: [{ text: question.user }] }],
  generationConfig: { ...heat(question), responseMimeType: 'application/json', responseJsonSchema: question.schema },
});

const FORMS = new Map(
  Object.entries<Form>({
    anthropic: (question) => ({ path: '/v1/messages', body: { model: question.model, ...claude(question) } }),
    gemini: (question) => ({
      path: `/v1beta/models/${question.model.replace(/^models\//, '')}:generateContent`,
      body: google(question),
    }),
    vertex(question) {
      const name = question.model.includes('/') ? question.model : `publishers/google/models/${question.model}`;
      return name.includes('publishers/anthropic/')
        ? { path: `/v1/${name}:rawPredict`, body: { anthropic_version: 'vertex-2023-10-16', ...claude(question) } }
        : { path: `/v1/${name}:generateContent`, body: google(question) };
    },
    bedrock: (question) => ({
      path: `/model/${encodeURIComponent(question.model)}/converse`,
      body: {
        system: [{ text: question.system }],
        messages: [{ role: 'user', content: [{ text: question.user }] }],
        ...nested('inferenceConfig', heat(question)),
        outputConfig: {
          textFormat: {
            type: 'json_schema',
            structure: { jsonSchema: { name: NAME, schema: JSON.stringify(question.schema) } },
          },
        },
      },
    }),
    ollama: (question) => ({
      path: '/api/chat',
      body: { ...messages(question), stream: false, format: question.schema, ...nested('options', heat(question)) },
    }),
    cohere: (question) => chat('/v2/chat', { type: 'json_object', json_schema: question.schema })(question),
    azure: chat('/openai/v1/chat/completions'),
    groq: chat('/openai/v1/chat/completions'),
    openrouter: chat('/api/v1/chat/completions'),
    // DeepSeek has a JSON mode but takes no schema, so the prompt alone gives the shape.
    deepseek: chat('/chat/completions', { type: 'json_object' }),
  }),
);

/** The request for structured output in the route's own dialect. Any other route is taken to be OpenAI-compatible. */
export const requestFor = (route: string, question: Question): ReturnType<Form> =>
  (FORMS.get(route) ?? chat('/v1/chat/completions'))(question);
