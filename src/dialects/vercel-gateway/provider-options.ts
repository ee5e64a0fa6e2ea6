// Under `providerOptions.NAME` the AI SDK passes on the fields of a provider's own API, in camel case.
import { at, isObject, type Json, type JsonObject, without } from '../../core/json.js';

/** The first of the named options, of whichever provider. A reply has the like under `providerMetadata`. */
export function providerOption(value: Json | undefined, names: string[], field = 'providerOptions'): Json | undefined {
  const all = at(value, field);
  if (!isObject(all)) return undefined;
  return Object.values(all)
    .flatMap((options) => names.map((name) => at(options, name)))
    .find(Boolean);
}

/** Options that tie a request to what the provider stores, or give it servers to call. */
export const STORED_OPTIONS = ['mcpServers', 'container', 'cachedContent'];

const withUnlessEmpty = (object: JsonObject, key: string, value: JsonObject): JsonObject =>
  Object.keys(value).length ? { ...object, [key]: value } : without(object, key);

/** Leaves no empty object behind. Gives the same value if it has none of these options. */
export function withoutOptions(value: Json, provider: string, ...names: string[]): Json {
  const options = at(value, 'providerOptions', provider);
  if (!isObject(options) || without(options, ...names) === options) return value;
  const all = withUnlessEmpty(at(value, 'providerOptions') as JsonObject, provider, without(options, ...names));
  return withUnlessEmpty(value as JsonObject, 'providerOptions', all);
}
