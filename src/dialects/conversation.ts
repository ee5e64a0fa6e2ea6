import type { Recording, Reply, Request, ToldResult } from '../core/exchange.js';
import { at, type Json, listAt, mapChildren, textAt } from '../core/json.js';
import { Answer, type Step } from '../core/step.js';
import { eventsOf } from '../wire/event.js';
import { APIS, modelInHeaders } from './apis.js';
import { dialectOf } from './choose.js';
import { saidIn } from './content.js';
import type { Dialect } from './dialect.js';

const itemsOf = (request: Request, fields: string[]): Json[] =>
  ([] as Json[]).concat(...fields.map((field) => at(request.body, field) ?? []));

/** What a request tells the model, in order. Each result carries the name of the tool that it answers. */
export function stepsOf(request: Request, read = (message: Json, dialect: Dialect) => dialect.steps(message)): Step[] {
  const dialect = dialectOf(request);
  const system = saidIn('system', itemsOf(request, dialect.fields.system));
  const steps: Step[] = [];
  for (const message of itemsOf(request, dialect.fields.messages))
    for (const step of read(message, dialect)) steps.push(step);
  const names = new Map<string | undefined, string | undefined>();
  for (const step of steps) {
    if (step.kind === 'call' && step.id) names.set(step.id, step.name);
    if (step.kind === 'result') step.name ??= names.get(step.id);
  }
  return [...system, ...steps];
}

/** The tools' results in a request, oldest first. */
export const resultsOf = (request: Request): Step[] => stepsOf(request).filter(({ kind }) => kind === 'result');

/** The request's body with other texts in place of some of its `resultsOf`. */
export function bodyWithResults(request: Request, told: readonly ToldResult[]): Json {
  const { fields, steps, withResult } = dialectOf(request);
  let seen = 0;
  const edit = (message: Json): Json =>
    steps(message).reduce((edited: Json, { kind }, index) => {
      if (kind !== 'result') return edited;
      const position = seen++;
      const text = told.find(({ result }) => result === position)?.text;
      return text === undefined || !withResult ? edited : withResult(edited, index, text);
    }, message);
  return mapChildren(request.body, (value, key) =>
    fields.messages.includes(key) && Array.isArray(value) ? value.map(edit) : value,
  );
}

const TOOL_FORMS = APIS.flatMap(({ tools }) => tools ?? []);
const TOOL_GROUP_KEYS = ['tools', ...TOOL_FORMS.flatMap(({ groupKeys }) => groupKeys ?? [])];

/** The name in a tool's definition, in any API's form. */
export function toolName(tool: Json | undefined): string | undefined {
  let name = textAt(tool, 'name');
  for (const { nameAt } of TOOL_FORMS) name ??= nameAt && textAt(tool, ...nameAt);
  return name;
}

export const toolSchema = (tool: Json | undefined): Json | undefined =>
  TOOL_FORMS.map(({ schemaAt }) => at(tool, ...schemaAt)).find(Boolean);

/** The tools that a request offers, taken out of their groups. */
export function toolsOf(request: Request): Json[] {
  const open = (tool: Json): Json[] => {
    const members = TOOL_GROUP_KEYS.flatMap((key) => listAt(tool, key));
    return members.length ? members.flatMap(open) : [tool];
  };
  return itemsOf(request, dialectOf(request).fields.tools).flatMap(open);
}

/** After Google's `models/NAME` a colon starts the method. In Bedrock's `model/NAME` it starts the name's version. */
const MODEL_IN_PATH = /\/(?:models|deployments)\/([^/:]+)|\/model\/([^/]+)/;

export const modelOf = ({ body, path, headers }: Request): string | undefined =>
  textAt(body, 'model') ??
  modelInHeaders(headers) ??
  MODEL_IN_PATH.exec(path)
    ?.slice(1)
    .find(Boolean)
    ?.replace(/%(?:3A|2F|40)/gi, decodeURIComponent);

/** Keyed by the list of frames, which copies of a reply share until one is edited. */
const answers = new WeakMap<string[], Answer>();

/** Spares `answerOf` the work for frames that were read as they arrived. */
export function rememberAnswer(frames: string[], answer: Answer): void {
  answers.set(frames, answer);
}

export function answerOf({ request, reply }: { request: Request; reply: Reply }): Answer {
  let answer = answers.get(reply.frames);
  if (!answer) {
    answer = new Answer();
    const dialect = dialectOf(request);
    const events = reply.status < 300 ? eventsOf(reply) : [];
    for (const { data } of events) if (data) dialect.read(data, answer);
    answers.set(reply.frames, answer);
  }
  return answer;
}

/** The usage that the provider reported, if any. */
export function tokensOf(exchange: { request: Request; reply: Reply }): Recording['tokens'] {
  const { usage } = answerOf(exchange);
  return usage.input || usage.output ? usage : undefined;
}
