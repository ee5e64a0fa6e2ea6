// JSON Schema defines `required` as a set, and some libraries build it from one, in another order on each run.
import { isObject, isSame, type Json, mapChildren } from '../core/json.js';
import { inSteadyOrder } from '../core/steady-order.js';
import { WeakCache } from '../core/weak-cache.js';

/** Keywords that hold a schema or a list of them. Others, such as `default` and `const`, hold data. */
const SUBSCHEMAS = new Set([
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames'],
  ...['anyOf', 'any_of', 'oneOf', 'allOf', 'not', 'if', 'then', 'else'],
]);
/** Keywords that hold schemas by name. */
const NAMED_SUBSCHEMAS = new Set([
  'properties',
  'patternProperties',
  'dependentSchemas',
  '$defs',
  'defs',
  'definitions',
]);

function sortedNames(required: Json): Json {
  if (!Array.isArray(required) || required.length < 2) return required;
  if (!required.every((name) => typeof name === 'string')) return required;
  const sorted = inSteadyOrder(required);
  return isSame(sorted, required) ? required : sorted;
}

function plainSchema(schema: Json): Json {
  if (Array.isArray(schema)) return mapChildren(schema, plainSchema);
  return mapChildren(schema, (value, keyword) => {
    if (typeof value !== 'object') return value;
    if (keyword === 'required') return sortedNames(value);
    if (NAMED_SUBSCHEMAS.has(keyword)) return mapChildren(value, plainSchema);
    return SUBSCHEMAS.has(keyword) ? plainSchema(value) : value;
  });
}

/** The keys that lead to schemas. A schema stands where there are no more. */
type Branches = Map<string, Branches>;

function inSchemas(value: Json, branches: Branches): Json {
  if (!branches.size) return plainSchema(value);
  if (Array.isArray(value)) return mapChildren(value, (item) => inSchemas(item, branches));
  return mapChildren(value, (child, key) => {
    const next = branches.get(key);
    return next ? inSchemas(child, next) : child;
  });
}

/** Sorts `required` in the schemas of a dialect's requests. A tool that comes again gives the same object again. */
export class RequiredOrder {
  readonly #fields: Branches = new Map();
  readonly #sorted = new WeakCache<object, NonNullable<Json>>();

  constructor(schemaPaths: readonly string[] = []) {
    for (const path of schemaPaths) {
      let branches = this.#fields;
      for (const key of path.split('.')) {
        if (!branches.has(key)) branches.set(key, new Map());
        branches = branches.get(key) as Branches;
      }
    }
  }

  /** `value` is that of the top-level `field`. */
  sort(field: string, value: Json): Json {
    const branches = this.#fields.get(field);
    if (!branches) return value;
    const sortPart = (part: Json): Json =>
      isObject(part) ? this.#sorted.get(part, () => inSchemas(part, branches) as NonNullable<Json>) : part;
    return Array.isArray(value) ? mapChildren(value, sortPart) : sortPart(value);
  }
}
