/** How many items two lists, or characters two texts, have in common at their start. */
export function sharedStart<T>(a: ArrayLike<T>, b: ArrayLike<T>): number {
  let count = 0;
  while (count < a.length && a[count] === b[count]) count++;
  return count;
}
