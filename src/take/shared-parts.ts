import { at, isItemList, isObject, type Json, mapChildren } from '../core/json.js';

/** Unlike `isDeepStrictEqual`, this minds the order of keys, which a file keeps. */
function isSame(a: Json, b: Json | undefined): boolean {
  if (a === b || typeof a !== 'object' || typeof b !== 'object' || !a || !b) return Object.is(a, b);
  if (Array.isArray(a) || Array.isArray(b))
    return Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((item, i) => isSame(item, b[i]));
  const [keys, others] = [Object.keys(a), Object.keys(b)];
  return keys.length === others.length && keys.every((key, i) => key === others[i] && isSame(a[key] as Json, b[key]));
}

/**
 * An equal body that holds `model`'s own messages, tools and fields wherever they are the same, so that the work done
 * on those is not done again. `shared` lists them.
 */
export function sharingParts(body: Json, model: Json): { body: Json; shared: Set<Json> } {
  const shared = new Set<Json>();
  if (!isObject(body)) return { body, shared };
  const share = (own: Json, other: Json | undefined): Json => {
    if (other === undefined || !isSame(own, other)) return own;
    shared.add(other);
    return other;
  };
  const sharing = mapChildren(body, (value, field) => {
    const other = at(model, field);
    if (!isItemList(value)) return share(value, other);
    return Array.isArray(other) ? value.map((item, index) => share(item, other[index])) : value;
  });
  return { body: sharing, shared };
}
