// A model writes an object's fields in the order of its schema, so `reasoning` before `answer` is another question.

import { applyEdits } from '../core/edit.js';
import { isObject, type Json, type JsonObject } from '../core/json.js';
import { findPlaceholders } from '../core/placeholder.js';
import { findUuids } from './slots.js';

/** True for the `properties` of a JSON Schema or Cohere's parameters, each of which is a schema itself. GeoJSON's hold plain values. */
export const isSchemaProperties = (key: string, value: Json | undefined): value is JsonObject =>
  (key === 'properties' || key === 'parameter_definitions') &&
  isObject(value) &&
  Object.values(value).every((each) => isObject(each) || typeof each === 'boolean');

/** The names in their order, without the fresh ids and secrets that a name may hold. */
export function orderOf(properties: JsonObject): string {
  const names = Object.keys(properties).join('\0');
  return [findUuids, findPlaceholders].reduce(
    (text, find) =>
      applyEdits(
        text,
        find(text).map((span) => ({ ...span, text: '' })),
      ),
    names,
  );
}
