// The YAML cassettes of cassetter: vcrpy's layout, with a plain status and each body as `{ type, content }`.
import { at, type Json, listAt, textAt } from '../../core/json.js';
import { stringifyExactly } from '../../wire/json-number.js';
import { required, Skip, type SourceFile } from './source.js';
import { type BodyReader, entriesOf, textOf } from './vcr.js';

const PARSED = "the source kept a JSON body's values and not its bytes";

const bodyOf: BodyReader = (message, inexact) => {
  const [type, content] = [textAt(message, 'body', 'type') ?? 'none', at(message, 'body', 'content')];
  if (type === 'none' || content === undefined) return Buffer.alloc(0);
  if (type === 'json') {
    inexact.add(PARSED);
    return Buffer.from(stringifyExactly(content));
  }
  const text = textOf(content);
  if (type === 'text') return Buffer.from(text);
  if (type !== 'binary') throw new Error(`it has a body of the unknown type "${type}"`);
  return Buffer.from(required(/^(?:[\da-f]{2})*$/i.exec(text)?.[0], 'valid hex in a binary body'), 'hex');
};

function skipped(reason: string): never {
  throw new Skip(reason);
}

export function readCassetter(document: Json): SourceFile | undefined {
  const items = listAt(document, 'interactions');
  const others = [
    ...listAt(document, 'ws_interactions').map((item) => ({
      method: 'GET',
      url: textAt(item, 'uri'),
      read: () => skipped('it is a WebSocket'),
    })),
    ...listAt(document, 'grpc_interactions').map((item) => ({
      method: 'POST',
      url: textAt(item, 'request', 'method'),
      read: () => skipped('it is a gRPC call'),
    })),
  ];
  if (!others.length && !items.some((item) => typeof at(item, 'response', 'status') === 'number')) return undefined;
  const entries = [...entriesOf(items, bodyOf), ...others];
  return { format: 'cassetter', entries: entries.map((entry, index) => ({ ...entry, number: index + 1 })) };
}
