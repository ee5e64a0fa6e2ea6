import type { ErrorObject, Options, ValidateFunction } from 'ajv';
import { messageOf } from '../core/error.js';
import { isObject, tryParse } from '../core/json.js';
import { lazy } from '../core/lazy.js';
import type { Trajectory } from '../trajectory/trajectory.js';
import { type Checked, checkKeys, listed, misuse, show } from './expected.js';
import { callList } from './tool-checks.js';

// Every test file loads the matchers, and few use these.
const draft07 = lazy<typeof import('ajv')>('ajv');
const draft2020 = lazy<typeof import('ajv/dist/2020.js')>('ajv/dist/2020.js');
const formats = lazy<typeof import('ajv-formats').default>('ajv-formats');
const diff = lazy<typeof import('diff')>('diff');

export interface AnswerOptions {
  /** For a framework that gets its answer as a call of this tool. */
  tool?: string;
}

/** Unknown keywords stay errors, as a typo such as `requird` would check nothing. */
const AJV: Options = { allErrors: true, strictTypes: false, strictTuples: false };

function compile(schema: object): ValidateFunction {
  if (!isObject(schema) || typeof schema.parse === 'function')
    misuse('Expected a JSON Schema. For a Zod schema, pass z.toJSONSchema(schema).');
  const Ajv = String(schema.$schema).includes('draft-07') ? draft07().Ajv : draft2020().Ajv2020;
  const ajv = new Ajv(AJV);
  formats().default(ajv);
  try {
    return ajv.compile({ ...schema, $async: false });
  } catch (error) {
    return misuse(`The schema cannot be used: ${messageOf(error)}.`);
  }
}

function faultLine({ instancePath, message, params }: ErrorObject): string {
  const detail = params.additionalProperty ?? params.allowedValues ?? params.allowedValue;
  return `${instancePath || 'the answer'} ${message}${detail === undefined ? '' : `: ${show(detail)}`}`;
}

export function answerMatches(trajectory: Trajectory, schema: object, options: AnswerOptions = {}): Checked {
  checkKeys(options, ['tool']);
  const validate = compile(schema);
  const claim = 'the final answer {not}to match the schema';
  const text = options.tool ? null : trajectory.answer;
  const call = trajectory.calls.findLast(({ name }) => name === options.tool);
  if (!call && text === null) {
    const why = options.tool ? `${options.tool} was not called` : 'The last turn did not end in an answer';
    return { pass: false, claim, found: `${why}. ${callList(trajectory)}` };
  }
  const parsed = call ? call.arguments : tryParse(text as string);
  const answer = parsed === undefined ? text : parsed;
  const pass = validate(answer);
  const heading = `The answer${parsed === undefined ? ', which is not JSON' : ''}: ${show(answer)}`;
  return { pass, claim, found: listed(heading, (validate.errors ?? []).map(faultLine)) };
}

/** Removes the indent of a template literal, and a file's BOM and CRLFs. */
function dedented(text: string): string {
  const lines = text.replace(/^\ufeff/, '').split(/\r?\n/);
  const indent = lines.find((line) => line.trim())?.search(/\S/) ?? 0;
  const cut = new RegExp(`^\\s{0,${indent}}`);
  return `${lines
    .map((line) => line.replace(cut, '').trimEnd())
    .join('\n')
    .trim()}\n`;
}

export function snapshotMatches({ snapshot }: Trajectory, expected: string): Checked {
  if (typeof expected !== 'string') misuse(`Expected the text of a snapshot, but got ${show(expected)}.`);
  const changes = diff().diffLines(dedented(expected), dedented(snapshot));
  const lines = changes.flatMap(({ added, removed, value }) => {
    const own = value.slice(0, -1).split('\n');
    if (added || removed) return own.map((line) => `${added ? '+' : '-'} ${line}`);
    const near = own.length < 8 ? own : [...own.slice(0, 3), '…', ...own.slice(-3)];
    return near.map((line) => `  ${line}`);
  });
  return {
    pass: !changes.some(({ added, removed }) => added || removed),
    claim: 'the trajectory {not}to match the snapshot (- snapshot, + this run)',
    found: lines.join('\n'),
  };
}
