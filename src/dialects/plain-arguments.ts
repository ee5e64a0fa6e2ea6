import { isObject, type Json, mapChildren } from '../core/json.js';
import { inSteadyOrder } from '../core/steady-order.js';
import { parseExactly, stringifyExactly } from '../wire/json-number.js';

function withKeysInOrder(value: Json): Json {
  const mapped = mapChildren(value, withKeysInOrder);
  if (!isObject(mapped)) return mapped;
  return Object.fromEntries(inSteadyOrder(Object.keys(mapped)).map((key) => [key, mapped[key] as Json]));
}

/**
 * One spelling for a tool call's arguments that are given as JSON text. They stay text, because `accept` stores the
 * plain form and the API takes no other.
 */
export function plainArguments(value: Json): Json {
  if (typeof value !== 'string') return value;
  try {
    return stringifyExactly(withKeysInOrder(parseExactly(value || '{}')));
  } catch {
    // It is not JSON, or is nested too deeply to walk.
    return value;
  }
}
