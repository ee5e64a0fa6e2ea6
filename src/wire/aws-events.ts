import type { EventStreamCodec } from '@smithy/eventstream-codec';
import { lazy } from '../core/lazy.js';

const smithy = lazy<typeof import('@smithy/eventstream-codec')>('@smithy/eventstream-codec');
const codec = (): EventStreamCodec =>
  new (smithy().EventStreamCodec)(
    (bytes) => Buffer.from(bytes).toString(),
    (text) => Buffer.from(text),
  );

/** InvokeModel wraps the model's own event in base64. This line keeps the wrapper, so that the event can be text. */
const WRAPPER = '(wrapper)';
const WRAPPED = /("bytes": ?")([A-Za-z0-9+/=]*)"/;

export function encodeAwsEvent(frame: string): Buffer {
  const headEnd = frame.indexOf('\n\n');
  const lines = frame
    .slice(0, headEnd)
    .split('\n')
    .map((line) => line.split(/: (.*)/s) as [string, string]);
  const payload = Buffer.from(frame.slice(headEnd + 2));
  const wrapper = lines.find(([name]) => name === WRAPPER)?.[1];
  const body = wrapper ? Buffer.from(wrapper.replace(WRAPPED, `$1${payload.toString('base64')}"`)) : payload;
  const headers = Object.fromEntries(
    lines.filter(([name]) => name !== WRAPPER).map(([name, value]) => [name, { type: 'string' as const, value }]),
  );
  return Buffer.from(codec().encode({ headers, body }));
}

/**
 * One message as header lines, a blank line and its payload. Undefined unless that text encodes back to the same bytes.
 */
export function decodeAwsEvent(bytes: Buffer): string | undefined {
  try {
    const { headers, body } = codec().decode(bytes);
    const lines = Object.entries(headers).map(([name, { value }]) => `${name}: ${value}`);
    let payload = Buffer.from(body).toString();
    const wrapped = headers[':event-type']?.value === 'chunk' ? WRAPPED.exec(payload) : null;
    if (wrapped) {
      lines.push(`${WRAPPER}: ${payload.replace(WRAPPED, '$1"')}`);
      payload = Buffer.from(wrapped[2] as string, 'base64').toString();
    }
    const frame = `${lines.join('\n')}\n\n${payload}`;
    return encodeAwsEvent(frame).equals(bytes) ? frame : undefined;
  } catch {
    return undefined;
  }
}
