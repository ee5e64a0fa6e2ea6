import { isUtf8 } from 'node:buffer';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { brotliCompressSync, deflateRawSync, deflateSync, gunzipSync, gzipSync } from 'node:zlib';
import { createParser } from 'eventsource-parser';
import fc from 'fast-check';
import { expect, onTestFinished } from 'vitest';
import { applyEdits, occurrences } from '../../src/core/edit.ts';
import { at, tryParse } from '../../src/core/json.ts';
import { acceptHttp2 } from '../../src/server/http2-preface.ts';
import { decompress } from '../../src/wire/compression.ts';
import { eventsOf } from '../../src/wire/event.ts';
import { bodyBytes, Framer } from '../../src/wire/framer.ts';
import { JsonBodyParser } from '../../src/wire/json-body.ts';
import { editsInText, literalsOf } from '../../src/wire/json-literals.ts';
import { parseExactly, stringifyExactly } from '../../src/wire/json-number.ts';
import { eachLine } from '../../src/wire/lines.ts';
import { parseMultipart } from '../../src/wire/multipart.ts';
import { ReplyText } from '../../src/wire/reply-text.ts';
import { bytesOf, data, STREAMS } from '../support/providers.mjs';
import { awkwardKey, awkwardText, cutter, damaged, fuzz, json, textOf } from './support.mjs';

const spelled = (value) =>
  fc.tuple(value, fc.constantFrom('', ' ', '\r\n\t')).map(([each, indent]) => JSON.stringify(each, null, indent));
const same = (actual, expected) => expect(JSON.stringify(actual)).toBe(JSON.stringify(expected));

fuzz('the body parser agrees with JSON.parse, whatever it has seen before', 300, () => {
  const parser = new JsonBodyParser(512);
  const known = fc.constantFrom(...fc.sample(fc.record({ role: awkwardText, content: json }), { seed: 1, numRuns: 8 }));
  const body = fc.oneof(json, fc.record({ system: json, messages: fc.array(known), tools: fc.array(json) }));
  return [
    damaged(spelled(body)),
    (bytes) => {
      const value = parser.parse(bytes);
      const expected = isUtf8(bytes) ? tryParse(bytes.toString().replace(/^\ufeff/, '')) : undefined;
      same(value && JSON.parse(stringifyExactly(value)), expected);
    },
  ];
});

fuzz('two numbers are read as one only if they are equal', 300, () => {
  const digits = fc.bigInt({ min: 1n, max: 10n ** 25n });
  const read = (text) => new JsonBodyParser(512).parse(Buffer.from(`{"n":[{"a":${text}}]}`)).n[0].a;
  return [
    digits,
    fc.oneof(fc.integer({ min: -25, max: 25 }), fc.integer({ min: -400, max: 400 })),
    fc.nat(4),
    (whole, power, zeros) => {
      const value = read(`${whole}e${power}`);
      expect(read(`0.${whole}${'0'.repeat(zeros)}E${power + String(whole).length}`)).toBe(value);
      expect(read(`${whole + 1n}e${power}`)).not.toBe(value);
      expect(read(`${whole}`)).not.toBe(read(`${whole + 1n}`));
      expect(parseExactly(stringifyExactly(value))).toBe(value);
    },
  ];
});

fuzz('each string of JSON text is found at its path, and can be edited in place', 300, () => [
  spelled(json),
  awkwardText,
  (plain, added) => {
    const text = plain.replaceAll('é', '\\u00e9').replaceAll('/', '\\/');
    const values = literalsOf(text).filter(({ isKey }) => !isKey);
    for (const { path, value } of values) expect(at(JSON.parse(text), ...path)).toBe(value);
    const edits = values.flatMap((literal) =>
      editsInText(
        text,
        literal,
        occurrences(literal.value, 'a').map((span) => ({ ...span, text: added })),
      ),
    );
    const replace = (_, value) => (typeof value === 'string' ? value.split('a').join(added) : value);
    same(JSON.parse(applyEdits(text, edits)), JSON.parse(text, replace));
  },
]);

function framed(type, path, chunks) {
  const framer = new Framer(type, path);
  for (const chunk of chunks) framer.push(chunk, 0);
  framer.end(0);
  return framer.body();
}

const ANSWER = { text: 'Zürich "東京" }\\', calls: [['look', { at: '{"' }]], size: 9 };

fuzz('any stream, however damaged or cut, gives its bytes back', 300, () => [
  fc.constantFrom(...STREAMS).chain(({ path, reply }) => {
    const sent = reply(ANSWER);
    return fc.tuple(fc.constant(path), fc.constantFrom(sent.type, ''), damaged(fc.constant(bytesOf(sent))));
  }),
  cutter,
  ([path, type, bytes], cut) => {
    const body = framed(type, path, cut(bytes));
    expect(bodyBytes(JSON.parse(JSON.stringify(body))).equals(bytes)).toBe(true);
    same(body, framed(type, path, [bytes]));
    expect(ReplyText.of(body, true).edit(() => [])).toBe(body.frames);
  },
]);

fuzz('events are read as eventsource-parser reads them', 300, () => [
  textOf(['data:', 'data: ', 'event: ', 'id:', ':', ' ', 'a', '{}', '\n', '\n', '\r\n', '\n\n'], 30),
  (start) => {
    const text = `${start}\n\n`;
    const expected = [];
    createParser({ onEvent: ({ data }) => expected.push(data) }).feed(text);
    const events = eventsOf(framed('text/event-stream', '', [Buffer.from(text)]));
    expect(events.filter(({ end }) => end).map(({ payload }) => payload)).toEqual(expected);
  },
]);

fuzz('a text is replaced across deltas as it would be in one piece', 200, () => [
  fc.array(textOf([...'old"\\\né ', 'old', '🌍'], 3), { maxLength: 40, size: 'max' }),
  awkwardText,
  fc.boolean(),
  (deltas, added, isArguments) => {
    const whole = isArguments ? JSON.stringify({ path: deltas.join('') }) : deltas.join('');
    const pieces = isArguments ? whole.match(/.{1,3}/gsu) : deltas;
    const frames = pieces.map((delta, n) => data({ type: 'text', n, delta }));
    const joined = ReplyText.of({ framing: 'sse', frames }, true)
      .edit((text) => occurrences(text, 'old').map((span) => ({ ...span, text: added })))
      .map((frame) => JSON.parse(frame.slice(6)).delta)
      .join('');
    expect(isArguments ? JSON.parse(joined).path : joined).toBe(deltas.join('').split('old').join(added));
  },
]);

fuzz('a form is read as it was filled in, and a damaged one never throws', 150, () => {
  const name = fc
    .oneof(awkwardKey, fc.constantFrom('a; filename=b', 'a; name=b'))
    .filter((text) => !/["\r\n]/.test(text));
  const file = fc.record({ filename: name.filter(Boolean), bytes: fc.uint8Array() });
  const field = fc.tuple(
    name,
    fc.oneof(
      awkwardText.map((text) => text.replace(/\r\n?|\n/g, '\r\n')),
      file,
    ),
  );
  return [
    fc.uniqueArray(field, { selector: ([key]) => key, minLength: 1, maxLength: 4 }),
    fc.nat(),
    async (fields, cutAt) => {
      const form = new FormData();
      for (const [key, value] of fields)
        form.append(key, value.bytes ? new File([value.bytes], value.filename, { type: 'a/b' }) : value);
      const response = new Response(form);
      const [type, bytes] = [response.headers.get('content-type'), Buffer.from(await response.arrayBuffer())];
      const content = (data) => (isUtf8(data) ? { fileText: data.toString() } : { base64: data.toString('base64') });
      const stored = ({ filename, bytes }) => ({ filename, type: 'a/b', ...content(Buffer.from(bytes)) });
      const expected = fields.map(([key, value]) => [key, value.bytes ? stored(value) : value]);
      same(parseMultipart(bytes, type), Object.fromEntries(expected));
      expect(parseMultipart(bytes.subarray(0, cutAt % (bytes.length - 4)), type)).toBeUndefined();
    },
  ];
});

/** One raw block, which needs no encoder. */
function zstd(bytes) {
  const head = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x58, 0, 0, 0]);
  head.writeUIntLE((bytes.length << 3) | 1, 6, 3);
  return Buffer.concat([head, bytes]);
}
const PACKERS = [
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['deflate', deflateRawSync],
  ['br', brotliCompressSync],
  ['zstd', zstd],
];
const unpacked = (chunks, encoding) => buffer(decompress(Readable.from(chunks), encoding));

fuzz('compressed bytes come back wherever they are cut, and never if they are cut short', 100, () => [
  fc.array(fc.constantFrom(...PACKERS), { minLength: 1, maxLength: 2 }),
  textOf(['a', 'some words ', 'é'], 200),
  cutter,
  fc.nat(),
  async (packers, text, cut, end) => {
    const packed = packers.reduce((bytes, [, pack]) => pack(bytes), Buffer.from(text));
    const encoding = packers.map(([name]) => name).join(', ');
    expect(String(await unpacked(cut(packed), encoding))).toBe(text);
    const short = packed.subarray(0, 1 + (end % (packed.length - 1 || 1)));
    const result = await unpacked(cut(short), encoding).then(String, () => undefined);
    if (result !== undefined) expect(result).toBe(text);
  },
]);

fuzz('damaged compressed bytes end in a result or an error', 100, () => [
  fc
    .constantFrom(...PACKERS)
    .chain(([name, pack]) => fc.tuple(fc.constant(name), damaged(awkwardText.map((text) => pack(Buffer.from(text)))))),
  cutter,
  async ([name, bytes], cut) => {
    const result = await unpacked(cut(bytes), name).catch(() => undefined);
    if (result && bytes.length && name === 'gzip') expect(result).toEqual(gunzipSync(bytes));
  },
]);

fuzz('lines are the same wherever the pipe cuts them', 200, () => [
  textOf([...'a{ \n\r\u2028é', '🌍', '\r\n'], 40),
  cutter,
  async (text, cut) => {
    const lines = [];
    const input = Readable.from(cut(Buffer.from(text)), { objectMode: false });
    await new Promise((resolve) => eachLine(input, 1000, (line) => lines.push(line), resolve));
    expect(lines).toEqual(
      text
        .split('\n')
        .map((line) => line.trim())
        .filter(Boolean),
    );
  },
]);

fuzz('whatever a connection begins with, it is let go and the server goes on', 40, async () => {
  const server = createServer({ keepAliveTimeout: 200 }, (_, response) => response.end('ok'));
  const closeOthers = acceptHttp2(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => closeOthers(server.close().closeAllConnections()));
  const { port } = server.address();
  const settings = '\0\0\0\x04\0\0\0\0\0';
  const openings = [
    `PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n${settings}`,
    `PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n${settings}a frame that is too long`,
    'PRI * HT',
    'POST /livez HTTP/1.1\r\nhost: localhost\r\n\r\n',
  ];
  return [
    damaged(fc.constantFrom(...openings)),
    cutter,
    async (bytes, cut) => {
      const socket = connect({ host: '127.0.0.1', port, noDelay: true });
      const closed = new Promise((resolve) =>
        socket
          .on('error', () => {})
          .on('close', resolve)
          .resume(),
      );
      await once(socket, 'connect');
      for (const chunk of cut(bytes)) await new Promise((resolve) => socket.write(chunk, () => setImmediate(resolve)));
      socket.end();
      await closed;
      expect((await fetch(`http://127.0.0.1:${port}`, { headers: { connection: 'close' } })).status).toBe(200);
    },
  ];
});
