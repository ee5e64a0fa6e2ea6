// Classes are told by name, as Jest's sandbox and Node itself each have their own `Object`, `Map` and `Error`.

export type Class = abstract new (...args: never[]) => unknown;

export const classOf = (value: object): Class | undefined => Object.getPrototypeOf(value)?.constructor;

/** A class and those that it extends. */
export function lineageOf(type: Class | undefined): Class[] {
  return type?.prototype ? [type, ...lineageOf(Object.getPrototypeOf(type))] : [];
}

export const isClassNamed = (value: unknown, name: string): boolean =>
  typeof value === 'object' && !!value && lineageOf(classOf(value)).some((type) => type.name === name);

const sourceOf = (type: Class): string => Function.prototype.toString.call(type);

export const isNative = (type: Class): boolean => sourceOf(type).endsWith('{ [native code] }');

/** No code outside a class can read or set its `#fields`. Compilers turn them into calls such as `__privateGet`. */
export const hasPrivateFields = (type: Class): boolean =>
  /\bthis\.#|_(?:classPrivateField|private)(?:Get|Set|Add)/.test(sourceOf(type));
