import { at, isItemList, isObject, isSame, type Json, mapChildren } from '../core/json.js';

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
