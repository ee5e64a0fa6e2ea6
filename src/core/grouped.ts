/** Adds to the list under `key`, or starts one. */
export function addTo<K, T>(groups: Map<K, T[]>, key: K, item: T): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

/** `Map.groupBy`, which Node 20 lacks. */
export function grouped<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) addTo(groups, keyOf(item), item);
  return groups;
}

/** As `flat`, which takes V8 many times as long. */
export function concatenated<T>(lists: readonly (readonly T[] | undefined)[]): T[] {
  const all: T[] = [];
  for (const list of lists) for (const item of list ?? []) all.push(item);
  return all;
}
