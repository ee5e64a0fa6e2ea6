import type { ErrorObject, ValidateFunction } from 'ajv';
import { RepriseError } from './error.js';
import { lazy } from './lazy.js';
import type * as validators from './validators.js';

const TYPES: Record<string, string> = {
  string: 'a string',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
};

function explain({ keyword, params, message, parentSchema }: ErrorObject): string {
  if (keyword === 'enum') return `must be one of ${params.allowedValues.join(', ')}`;
  if (keyword === 'additionalProperties') {
    const allowed = Object.keys(parentSchema?.properties ?? {}).filter((key) => key !== '$schema');
    return `has the unknown key "${params.additionalProperty}" (allowed: ${allowed.join(', ')})`;
  }
  if (keyword === 'pattern' && parentSchema?.title) return `must be ${parentSchema.title}`;
  if (keyword === 'type') {
    const words = [params.type].flat().map((type) => TYPES[type] ?? type);
    return `must be ${words.join(' or ')}`;
  }
  return message ?? 'is not valid';
}

const loaded = new Map<string, ValidateFunction>();

/** The first way in which `value` breaks a schema, with its place, or undefined if it is valid. */
export function schemaFault(schema: keyof typeof validators, value: unknown): string | undefined {
  const validate = loaded.get(schema) ?? lazy<ValidateFunction>(`#validators/${schema}`)();
  loaded.set(schema, validate);
  const error = validate(value) ? undefined : validate.errors?.[0];
  if (!error) return undefined;
  const place = error.instancePath
    .replace(/\/(\d+)(?=\/|$)/g, '[$1]')
    .replaceAll('/', '.')
    .replace(/^\./, '');
  return `${place || 'the top level'} ${error.propertyName ? `key "${error.propertyName}" ` : ''}${explain(error)}`;
}

/** A user's document as its schema describes it. `source` names it in the error. */
export function validated<T>(schema: keyof typeof validators, document: unknown, source: string): T {
  const fault = schemaFault(schema, document);
  if (fault) throw new RepriseError('bad_config', `In ${source}, ${fault}.`);
  return document as T;
}
