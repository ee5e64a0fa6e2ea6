// Finds the traffic in which a model may have called a tool unseen. An assertion that passed over it would prove nothing.
import { isFetch, type Request, SOCKET } from '../core/exchange.js';
import { at, isObject, type Json, listAt, textAt } from '../core/json.js';
import { countsTokens, dialectOf, isGeneration } from '../dialects/choose.js';
import { answerOf } from '../dialects/conversation.js';
import { errorIn } from '../dialects/failure.js';
import { ROUTES } from '../upstream/routes.js';
import { eventsOf } from '../wire/event.js';
import { isModelApi, readable } from './model-api.js';
import type { Said, Turn } from './turns.js';

/** What model APIs offer beside conversations. No tool is called there. */
const WITHOUT_TOOLS = new RegExp(
  [
    '/(?:embed(?:dings)?|rerank|moderations|ocr|(?:de)?tokenize|models|token)$',
    '/(?:audio|images|videos|files|uploads|vector_stores|fileSearchStores|cachedContents|containers|guardrail)(?:/|$)',
    ':(?:embedContent|batchEmbedContents|predictLongRunning)$|(?:embed|imagen)[^/]*:predict$',
    '/(?:embedding|reranking|image|speech|transcription|video)-model(?:/|$)',
    '/api/(?:show|pull|push|create|copy)$',
  ].join('|'),
);
/** Bedrock serves these at the same path as the models that talk. */
const BEDROCK_WITHOUT_TOOLS = /\/model\/[^/]*(?:embed|rerank|image|canvas|stability)[^/]*\/invoke$/;
const CALL_KEY = /^(?:tool_?calls?|function_?call|tool_?use)$/i;
const CALL_TYPE = /^(?:tool|function)[-_](?:call|use)$/;
/** The Responses API repeats the request's schemas, whose properties may have any name. */
const SCHEMA_KEY = /^(?:tools|schema)$/;

/** OpenAI's Conversations. At the same path, Mistral takes `inputs` and runs a model. */
const onlyStoresItems = ({ path, body }: Request): boolean =>
  /\/v1\/conversations(?:\/conv_\w+(?:\/items.*)?)?$/.test(path) && !at(body, 'inputs');

function holds(value: Json | undefined, test: (value: Json, key: string) => unknown, key = ''): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (test(value, key)) return true;
  return !SCHEMA_KEY.test(key) && Object.entries(value).some(([name, child]) => holds(child, test, name));
}

const isNamed = (value: Json): unknown => ['name', 'toolName', 'tool_name', 'tool'].some((key) => textAt(value, key));

const isToolCall = (value: Json, key: string): unknown =>
  (CALL_KEY.test(key) && holds(value, isNamed)) || CALL_TYPE.test(textAt(value, 'type') ?? '');

const isMessage = (value: Json): unknown =>
  /^(?:user|assistant|system)$/i.test(textAt(value, 'role') ?? '') &&
  ['content', 'parts', 'text', 'message'].some((key) => at(value, key));

const hasToolCall = ({ reply }: Said): boolean => eventsOf(reply).some(({ data }) => holds(data, isToolCall));

/** For an API that no dialect knows. */
function showsModel(exchange: Said): boolean {
  const { request } = exchange;
  const { body } = request;
  if (isFetch(request.method) || request.method === 'DELETE') return false;
  const isTool = (tool: Json): unknown =>
    isObject(tool) && ['function', 'parameters', 'input_schema', 'inputSchema'].some((key) => tool[key]);
  return (
    isModelApi(request) ||
    !!(at(body, 'prompt') ?? at(body, 'inputText')) ||
    at(body, 'method') === 'tools/call' ||
    listAt(body, 'tools').some(isTool) ||
    holds(body, isMessage) ||
    answerOf(exchange).usage.output > 0 ||
    hasToolCall(exchange)
  );
}

/** A known API may still answer in a form that its dialect does not read, or later, as in the background. */
function isPartlyRead(exchange: Said): boolean {
  const { steps, finish, usage } = answerOf(exchange);
  if (!steps.some(({ kind }) => kind === 'call') && hasToolCall(exchange)) return true;
  if (steps.length || eventsOf(exchange.reply).some(({ data }) => errorIn(data))) return false;
  return finish ? /^(?:queued|in_progress)$/.test(finish) : !usage.input;
}

/** The requests that cannot be read, each once. The routes in `ignored` are plain APIs on the user's word. */
export function unreadIn(exchanges: readonly Said[], turns: readonly Turn[], ignored: readonly string[]): string[] {
  // With no conversation to be seen, any other API may be the model's, whatever it looks like.
  const hasConversation = turns.some(({ kind }) => kind === 'model');
  const unread = turns.filter(({ kind, route, isAnswered }, index) => {
    const exchange = readable(exchanges[index] as Said);
    const { request } = exchange;
    if (!isAnswered || kind === 'mcp' || kind === 'count' || ignored.includes(route)) return false;
    if (kind === 'model') return !BEDROCK_WITHOUT_TOOLS.test(request.path) && isPartlyRead(exchange);
    if (WITHOUT_TOOLS.test(request.path) || countsTokens(request) || onlyStoresItems(request)) return false;
    // A known socket's messages that only set it up.
    if (request.method === SOCKET && isGeneration(dialectOf(request))) return false;
    return showsModel(exchange) || (!hasConversation && !ROUTES.has(route));
  });
  return [...new Set(unread.map(({ target }) => target))];
}
