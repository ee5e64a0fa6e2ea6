// A tool's arguments and results as JSON, and back. What JSON has no form for is an object with a `$type`.
import { isUtf8 } from 'node:buffer';
import { types } from 'node:util';
import { isObject, type Json, type JsonObject } from '../../core/json.js';
import { type Class, classOf, hasPrivateFields, isClassNamed, isNative, lineageOf } from './classes.js';

export type Realm = typeof globalThis;

interface Kind {
  write(value: never, inner: (value: unknown, key: string) => Json): Json;
  read(stored: never, realm: Realm, inner: (stored: Json) => unknown): unknown;
}

/** Bytes that are text are stored as text, in which secrets can be found. */
function writeBytes(bytes: Uint8Array): Json {
  const buffer = Buffer.from(bytes);
  return isUtf8(bytes) && !bytes.includes(0) ? buffer.toString() : { base64: buffer.toString('base64') };
}
const readBytes = (stored: string | { base64: string }): Buffer =>
  typeof stored === 'string' ? Buffer.from(stored) : Buffer.from(stored.base64, 'base64');

/** An entry with a text for its key is `{ key: value }`, so that a label such as `password` stays beside its value. */
const writeEntries = (entries: Iterable<[unknown, unknown]>, inner: Parameters<Kind['write']>[1]): Json =>
  [...entries].map(([key, value]) =>
    typeof key === 'string' ? { [key]: inner(value, key) } : [inner(key, 'key'), inner(value, 'value')],
  );
const readEntries = (stored: (JsonObject | [Json, Json])[], inner: (stored: Json) => unknown): [never, unknown][] =>
  stored.map((entry) => {
    const [key, value] = Array.isArray(entry) ? entry : (Object.entries(entry)[0] as [string, Json]);
    return [inner(key) as never, inner(value)];
  });

/** By `$type`, which is the name of the value's class or its `typeof`. */
const KINDS = new Map<string, Kind>(
  Object.entries<Kind>({
    undefined: { write: () => null, read: () => undefined },
    number: { write: (value: number) => (Object.is(value, -0) ? '-0' : String(value)), read: (text) => Number(text) },
    bigint: { write: (value) => String(value), read: (text) => BigInt(text) },
    Date: { write: (date: Date) => date.toJSON(), read: (text, realm) => new realm.Date(text ?? Number.NaN) },
    RegExp: {
      write: ({ source, flags }: RegExp) => [source, flags],
      read: ([source, flags]: [string, string], realm) => new realm.RegExp(source, flags),
    },
    URL: { write: (url: URL) => url.href, read: (href, realm) => new realm.URL(href) },
    // What an `AbortSignal` throws.
    DOMException: {
      write: ({ name, message }: DOMException) => ({ name, message }),
      read: ({ name, message }: DOMException, realm) => new realm.DOMException(message, name),
    },
    Buffer: { write: writeBytes, read: readBytes },
    Uint8Array: { write: writeBytes, read: (stored, realm) => new realm.Uint8Array(readBytes(stored)) },
    ArrayBuffer: {
      write: (buffer: ArrayBuffer) => writeBytes(new Uint8Array(buffer)),
      read: (stored, realm) => new realm.Uint8Array(readBytes(stored)).buffer,
    },
    Set: {
      write: (set: Set<unknown>, inner) => [...set].map((item) => inner(item, 'item')),
      read: (items: Json[], realm, inner) => new realm.Set(items.map(inner)),
    },
    Map: { write: writeEntries, read: (stored, realm, inner) => new realm.Map(readEntries(stored, inner)) },
    // For an object with a key that this format uses itself.
    Object: {
      write: (object: object, inner) => writeEntries(Object.entries(object), inner),
      read: (stored, realm, inner) => realm.Object.fromEntries(readEntries(stored, inner)),
    },
    'null prototype': {
      write: (object: object, inner) => writeEntries(Object.entries(object), inner),
      read: (stored, _, inner) => Object.setPrototypeOf(Object.fromEntries(readEntries(stored, inner)), null),
    },
  }),
);

const ERRORS = ['', 'Type', 'Range', 'Syntax', 'Reference', 'URI', 'Eval', 'Aggregate'].map((kind) => `${kind}Error`);
const RESERVED_KEYS = ['$type', '$args'];

function typeNameOf(value: unknown): string {
  if (typeof value !== 'object' || !value) return typeof value;
  // A fake clock's dates are of a class of its own.
  if (types.isDate(value) && /^(?:Clock)?Date$/.test(classOf(value)?.name ?? '')) return 'Date';
  return classOf(value)?.name ?? 'null prototype';
}

/** A property that JSON leaves out: one that is not enumerable, or a named one of an array, such as `rows.count`. */
function keyBeyondJson(value: object): string | undefined {
  if (Array.isArray(value)) return Object.keys(value).find((key) => !/^\d+$/.test(key));
  return Object.getOwnPropertyNames(value).find((key) => !Object.prototype.propertyIsEnumerable.call(value, key));
}

/** The values of one tool. `classes` are those that its `types` option names. */
export class Values {
  constructor(
    private readonly realm: Realm,
    private readonly classes: readonly Class[],
  ) {}

  /** Throws if `read` could not give the value back, and names its `place`. `outer` are the values around it. */
  write(value: unknown, place: string, outer: unknown[] = []): Json {
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
    if (Number.isFinite(value) && !Object.is(value, -0)) return value as number;
    if (outer.includes(value)) throw new Error(`${place} refers back to a value that it is part of`);
    const inner = (each: unknown, key: string): Json => this.write(each, `${place}.${key}`, [...outer, value]);
    const fields = (keys: string[]): JsonObject =>
      Object.fromEntries(keys.map((key) => [key, inner(Reflect.get(value as object, key), key)]));
    const $type = typeNameOf(value);
    if ($type === 'function' || $type === 'symbol') throw new Error(`${place} is a ${$type}`);
    const lost = ['Array', 'Object'].includes($type) ? keyBeyondJson(value as object) : undefined;
    if (lost) throw new Error(`${place}.${lost} is a property that JSON leaves out. Use plain data`);
    if ($type === 'Array') return Array.from(value as unknown[], (item, index) => inner(item, String(index)));
    const keys = Object.keys(value ?? {});
    if ($type === 'Object' && !RESERVED_KEYS.some((key) => keys.includes(key))) return fields(keys);
    const kind = KINDS.get($type);
    if (kind) return { $type, value: kind.write(value as never, inner) };
    this.#checkInstance(value as object, place);
    if (!isClassNamed(value, 'Error')) return { $type, fields: fields(keys) };
    // The stack is left out, as it differs between machines, and `text` stands for `toString`.
    const own = Object.getOwnPropertyNames(value).filter((key) => key !== 'stack' && key !== 'toString');
    const [shown, hidden] = [own.filter((key) => keys.includes(key)), own.filter((key) => !keys.includes(key))];
    // Agents tell the model `String(error)`, to which Node adds its code, as in `TypeError [ERR_OUT_OF_RANGE]: …`.
    const hasOwnText = String(value) !== Error.prototype.toString.call(value);
    return { $type, error: fields(hidden), fields: fields(shown), ...(hasOwnText && { text: String(value) }) };
  }

  readonly read = (stored: Json): unknown => {
    const { realm, read } = this;
    if (Array.isArray(stored)) return realm.Array.from(stored, read);
    if (!isObject(stored)) return stored;
    const { $type, value, fields, error, text } = stored;
    if (typeof $type !== 'string')
      return realm.Object.fromEntries(Object.entries(stored).map(([key, each]) => [key, read(each)]));
    const kind = KINDS.get($type);
    if (kind) return kind.read(value as never, realm, read);
    const type = this.#classNamed($type);
    if (!type) throw new Error(`its recording holds a ${$type}, which is not among the tool's types`);
    // The constructor is not run, as its arguments are not known.
    const made = Object.setPrototypeOf(error ? new realm.Error() : {}, type.prototype);
    for (const [group, enumerable] of [[error, false] as const, [fields, true] as const]) {
      for (const [key, each] of Object.entries(isObject(group) ? group : {}))
        Object.defineProperty(made, key, { value: read(each), enumerable, writable: true, configurable: true });
    }
    if (text) Object.defineProperty(made, 'toString', { value: () => text, writable: true, configurable: true });
    return made;
  };

  #classNamed(name: string): Class | undefined {
    const given = this.classes.find((type) => type.name === name);
    return given ?? (ERRORS.includes(name) ? Reflect.get(this.realm, name) : undefined);
  }

  #checkInstance(value: object, place: string): void {
    const type = classOf(value);
    if (typeof type !== 'function') throw new Error(`${place} is a generator or an iterator. Use plain data`);
    const isBuiltInError = (each: Class): boolean => isNative(each) && ERRORS.includes(each.name);
    if (isBuiltInError(type)) return;
    const isOpaque = (each: Class): boolean => !isBuiltInError(each) && (isNative(each) || hasPrivateFields(each));
    // Libraries mark their errors with symbols. In any other object, such as a `Response`, symbols hold its state.
    const hasHiddenKeys = !isClassNamed(value, 'Error') && Reflect.ownKeys(value).length > Object.keys(value).length;
    if (hasHiddenKeys || lineageOf(type).some(isOpaque))
      throw new Error(`${place} is a ${type.name}, whose state cannot be read. Use plain data`);
    if (this.#classNamed(type.name) !== type)
      throw new Error(`${place} is a ${type.name}. Name its class in the option types: [${type.name}]`);
  }
}
