export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Reads a path loosely: providers' messages are never trusted to have a shape. */
export function at(value: Json | undefined, ...path: (string | number)[]): Json | undefined {
  let here = value;
  for (const key of path) {
    if (typeof here !== 'object' || here === null || !Object.hasOwn(here, key)) return undefined;
    here = (here as JsonObject)[key];
  }
  return here;
}

export function listAt(value: Json | undefined, ...path: (string | number)[]): Json[] {
  const found = at(value, ...path);
  return Array.isArray(found) ? found : [];
}

export function textAt(value: Json | undefined, ...path: (string | number)[]): string | undefined {
  const found = at(value, ...path);
  return typeof found === 'string' ? found : undefined;
}

export function numberAt(value: Json | undefined, ...path: (string | number)[]): number | undefined {
  const found = at(value, ...path);
  return typeof found === 'number' ? found : undefined;
}

/** Any value as text. `String` would throw for an object that has the key `toString`. */
export const labelOf = (value: Json | undefined): string =>
  typeof value === 'object' ? JSON.stringify(value) : String(value);

export function tryParse(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** True for a list such as messages or tools, whose items are cached, hashed and stored one by one. */
export const isItemList = (value: Json | undefined): value is Json[] =>
  Array.isArray(value) && (isObject(value[0]) || typeof value[0] === 'string');

/** Unlike `isDeepStrictEqual`, this minds the order of keys, which a file keeps. */
export function isSame(a: Json, b: Json | undefined): boolean {
  if (a === b || typeof a !== 'object' || typeof b !== 'object' || !a || !b) return Object.is(a, b);
  if (Array.isArray(a) || Array.isArray(b))
    return Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((item, i) => isSame(item, b[i]));
  const [keys, others] = [Object.keys(a), Object.keys(b)];
  return keys.length === others.length && keys.every((key, i) => key === others[i] && isSame(a[key] as Json, b[key]));
}

export function without(object: JsonObject, ...keys: string[]): JsonObject {
  if (!keys.some((key) => Object.hasOwn(object, key))) return object;
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}

/** Maps the children of a list or object. Returns the same value if none changed, so that caches by identity hold. */
export function mapChildren(value: Json, change: (child: Json, key: string) => Json): Json {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) {
    let list: Json[] | undefined;
    for (let index = 0; index < value.length; index++) {
      const changed = change(value[index] as Json, '');
      if (changed === value[index]) continue;
      list ??= [...value];
      list[index] = changed;
    }
    return list ?? value;
  }
  let copy: JsonObject | undefined;
  for (const key of Object.keys(value)) {
    const changed = change(value[key] as Json, key);
    if (changed === value[key]) continue;
    copy ??= { ...value };
    copy[key] = changed;
  }
  return copy ?? value;
}

/** Maps every string, keys included. `key` is the nearest enclosing key. */
export function mapStrings(value: Json, change: (text: string, key: string) => string, key = ''): Json {
  if (typeof value === 'string') return change(value, key);
  const mapped = mapChildren(value, (child, own) => mapStrings(child, change, own || key));
  if (!isObject(mapped) || Object.keys(mapped).every((name) => change(name, '') === name)) return mapped;
  return Object.fromEntries(Object.entries(mapped).map(([name, child]) => [change(name, ''), child]));
}

/** A copy with `change` applied to what is at `path`. Values off the path keep their identity. */
export function updateAt(
  value: Json | undefined,
  path: (string | number)[],
  change: (old: Json | undefined) => Json,
): Json {
  const [key, ...rest] = path;
  if (key === undefined) return change(value);
  const child = updateAt(at(value, key), rest, change);
  return Array.isArray(value) ? value.with(key as number, child) : { ...(value as JsonObject), [key]: child };
}

/** A copy with the keys of every object in order, so that equal values print alike. */
export function sortedKeys(value: Json): Json {
  const mapped = mapChildren(value, sortedKeys);
  return isObject(mapped) ? Object.fromEntries(Object.entries(mapped).sort(([a], [b]) => (a < b ? -1 : 1))) : mapped;
}
