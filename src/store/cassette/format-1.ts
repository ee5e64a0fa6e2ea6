// Turns what the first release stored into format 2, before it is checked. Files, journals and Redis all come this way.
import { at, isItemList, isObject, type Json, mapChildren, without } from '../../core/json.js';
import { withoutHoles } from './reply/stored-frames.js';

const mapField = (value: Json, field: string, change: (old: Json) => Json): Json =>
  mapChildren(value, (child, key) => (key === field ? change(child) : child));

/** Format 1 had references only for a body's fields and their items. A `$` key further in is the client's own. */
const asLiteral = (value: Json): Json =>
  typeof value !== 'object' || at(value, '$same') !== undefined || at(value, '$literal') !== undefined || !value
    ? value
    : { $literal: value };

const migratedBody = (body: Json): Json =>
  isObject(body) ? mapChildren(body, (value) => (isItemList(value) ? value.map(asLiteral) : asLiteral(value))) : body;

/** `view` repeated the reply in words, and was never read. */
export function migratedExchange(exchange: Json): Json {
  if (!isObject(exchange)) return exchange;
  const withBody = mapField(without(exchange, 'view'), 'request', (request) => mapField(request, 'body', migratedBody));
  const asTemplate = (frame: Json): Json => (typeof frame === 'string' ? withoutHoles(frame) : frame);
  return mapField(withBody, 'reply', (reply) => mapField(reply, 'frames', (frames) => mapChildren(frames, asTemplate)));
}

export const migratedFile = (document: Json): Json =>
  mapChildren(document, (value, key) => {
    if (key === 'format') return 2;
    return key === 'exchanges' ? mapChildren(value, migratedExchange) : value;
  });
