/** A path, a secret's placeholder, or a name with enough digits to hold an id or a time. */
const MAY_VARY = /[\\/]|REDACTED__|\d{3}|^(?=.{8})\D*\d\D*\d/;

/**
 * Sorts names in the same way on every run. Those that may follow the machine would sort differently there, so they
 * come last, in the order in which they were given.
 */
export function inSteadyOrder(names: readonly string[]): string[] {
  const steady = names.filter((name) => !MAY_VARY.test(name)).sort();
  return steady.length === names.length ? steady : [...steady, ...names.filter((name) => MAY_VARY.test(name))];
}
