import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect } from 'vitest';
import { stringify } from 'yaml';
import { resolveConfig } from '../../src/app/config/resolve.ts';
import { readScript } from '../../src/app/config/script-file.ts';
import { readSource } from '../../src/app/foreign/formats.ts';
import { FileImport } from '../../src/app/foreign/importer.ts';
import { openRun } from '../../src/app/open-run.ts';
import { writeReport } from '../../src/history/report-files.ts';
import { reportsOf } from '../../src/history/reports.ts';
import { RunStore } from '../../src/history/run-store.ts';
import { parseTrajectory, printTrajectory } from '../../src/store/cassette/format.ts';
import { applyChanges } from '../../src/store/change.ts';
import { Journal, readJournal } from '../../src/store/journal.ts';
import { FROZEN, frozenFiles } from '../frozen/support.mjs';
import { chat, completion } from '../support/chat.mjs';
import { sandbox, tempFolder } from '../support/sandbox.mjs';
import { awkwardKey, awkwardText, damaged, fuzz, json, mutated, unlessRefused } from './support.mjs';

const long = (value) => ({ value, padding: '.'.repeat(80) });
const part = fc.oneof(json, fc.constantFrom(long(1), long(2), 'a', { $same: 'a', ...long(3) }, { $literal: null }));
const field = fc.tuple(fc.oneof(fc.constantFrom('messages', 'tools'), awkwardKey), fc.oneof(part, fc.array(part)));
const recording = fc
  .record({
    id: fc.constantFrom(...'abcdef'),
    body: fc.oneof(json, { weight: 4, arbitrary: fc.array(field, { maxLength: 3 }).map(Object.fromEntries) }),
    frames: fc.array(fc.constantFrom('a', 'a', 'a', '\n"\u2028\ud800'), { maxLength: 4 }),
    utcOffset: fc.integer({ min: -720, max: 840 }),
  })
  .map(({ id, body, frames, utcOffset }) => ({
    id,
    world: { now: 1.8e12, takeStart: 1.8e12 - 5, utcOffset, folders: {} },
    request: { method: 'POST', route: 'r', path: '/', query: '', headers: {}, form: 'json', body },
    reply: { status: 200, headers: {}, framing: 'sse', frames, times: frames.map((_, index) => index * 7) },
  }));
const plain = (value) => JSON.stringify(value);

fuzz('what is written to a cassette file is read back', 200, () => [
  fc.uniqueArray(recording, { selector: ({ id }) => id }),
  (recordings) => expect(plain(parseTrajectory(Buffer.from(printTrajectory(recordings))))).toBe(plain(recordings)),
]);

const step = fc.record({
  act: fc.constantFrom('draft', 'draft', 'commit', 'withdraw'),
  key: fc.constantFrom('x', 'y'),
  change: fc.record({ cassette: fc.constant('c'), file: fc.constantFrom('1.json', '2.json'), put: recording }),
});

/** Writes a journal, and gives its size after each step with the changes that it should then hold. */
function journalled(folder, steps) {
  const journal = new Journal(folder);
  const [changes, drafts, states] = [[], new Map(), [{ size: 0, changes: [] }]];
  for (const { act, key, change } of steps) {
    if (act === 'commit') journal.commit(change, key);
    else journal[act](key, change);
    const place = drafts.get(key) ?? changes.length;
    changes[place] = act === 'withdraw' ? undefined : change;
    if (act === 'draft') drafts.set(key, place);
    else drafts.delete(key);
    states.push({ size: readFileSync(journal.file).length, changes: changes.filter(Boolean) });
  }
  journal.close();
  const bytes = readFileSync(journal.file);
  rmSync(journal.file);
  return { bytes, states };
}

fuzz('a journal that ends at any byte gives every change before that', 100, () => {
  const folder = tempFolder();
  const file = path.join(folder, 'cut');
  return [
    fc.array(step),
    fc.noBias(fc.nat()),
    (steps, at) => {
      const { bytes, states } = journalled(folder, steps);
      for (const end of [at % (bytes.length + 1), bytes.length]) {
        writeFileSync(file, bytes.subarray(0, end));
        const { changes } = states.findLast(({ size }) => size <= end);
        expect(plain(readJournal(file))).toBe(plain({ isDamaged: false, changes }));
      }
    },
  ];
});

fuzz('a damaged journal cannot damage a cassette', 100, () => {
  const folder = tempFolder();
  const file = path.join(folder, 'damaged');
  const { bytes } = journalled(folder, fc.sample(step, { seed: 1, numRuns: 8 }));
  const lines = String(bytes)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  return [
    fc.oneof(
      damaged(fc.constant(bytes)),
      mutated(fc.constant(lines)).map((each) => each.map(plain).join('\n')),
    ),
    (content) => {
      writeFileSync(file, content);
      const { changes } = readJournal(file);
      for (const change of changes) expect(path.dirname(path.join(change.cassette, change.file))).toBe(change.cassette);
      parseTrajectory(Buffer.from(printTrajectory(applyChanges([], changes))));
    },
  ];
});

/** A document with damaged bytes, or with wrong values in good syntax. */
const spoiled = (documents, print = plain) => {
  const document = fc.constantFrom(...documents);
  return fc.oneof(damaged(document.map(print)), { weight: 3, arbitrary: mutated(document).map(print) });
};

fuzz('a spoiled cassette file is refused in words, or else can be indexed and written again', 200, () => {
  const cwd = tempFolder();
  const run = openRun(resolveConfig({ dir: '.', mode: 'replay' }, {}, cwd), {
    dotenvs: { variables: {}, loaded: [], variants: [] },
  });
  return [
    spoiled(frozenFiles().map((file) => JSON.parse(readFileSync(file, 'utf8')))),
    (content) => {
      let recordings;
      try {
        recordings = parseTrajectory(Buffer.from(content));
      } catch (error) {
        if (error.constructor === Error || /newer|encoded data/.test(error.message)) return;
        throw error;
      }
      const text = printTrajectory(recordings);
      expect(printTrajectory(parseTrajectory(Buffer.from(text)))).toBe(text);
      for (const put of recordings) run.store.read('c', 'f.json').change({ put });
      const index = run.index('c');
      expect(index.entriesOf('f.json')).toHaveLength(recordings.length);
      run.store.read('c', 'f.json').pending = [];
      run.release(index);
    },
  ];
});

fuzz('a spoiled run record is refused in words, or else can be reported', 100, async () => {
  const box = await sandbox();
  const run = JSON.parse(readFileSync(path.join(FROZEN, 'run.json'), 'utf8'));
  return [
    spoiled([run]),
    async (content) => {
      box.write(`.reprise/runs/${run.id}.json`, content);
      const read = await unlessRefused(() => new RunStore(box.cwd).find(run.id));
      for (const name of read ? ['report.xml', 'report.md'] : [])
        writeReport(path.join(box.cwd, name), reportsOf(read));
    },
  ];
});

const URL = 'https://api.openai.com/v1/chat/completions?a=1';
const [ASKED, LINE_KIND] = [plain(chat('Hi')), plain(completion('Hello'))];
const PACKED = gzipSync(LINE_KIND).toString('base64');
const pairs = (name, value) => [{ name, value }];
const HAR = {
  log: {
    entries: [
      {
        startedDateTime: '2027-01-01T10:00:00Z',
        time: 12.5,
        request: {
          method: 'POST',
          url: URL,
          headers: pairs('a', 'b'),
          postData: { mimeType: 'text/plain', text: ASKED },
        },
        response: {
          status: 200,
          headers: [...pairs('content-encoding', 'gzip'), ...pairs('content-type', 'application/json')],
          content: { mimeType: 'application/json', encoding: 'base64', text: PACKED },
        },
      },
    ],
  },
};
const interaction = (body) => ({
  request: { method: 'post', uri: URL, body, headers: { 'Content-Type': ['application/json'] } },
  response: { status: { code: 200 }, headers: { 'Content-Type': ['application/json'] }, body: { string: LINE_KIND } },
  recorded_at: 'Fri, 01 Jan 2027 10:00:00 GMT',
});

fuzz("another recorder's spoiled file is refused in words, or else gives sound cassettes", 150, async () => {
  const box = await sandbox();
  const config = resolveConfig({ mode: 'auto' }, box.env, box.cwd);
  const { stdout } = await box.reprise(['export', 'shop', '--dir', path.join(FROZEN, 'cassettes')]);
  const exported = JSON.parse(stdout).log.entries.map((entry) => ({ log: { entries: [entry] } }));
  const vcr = [{ interactions: [interaction(ASKED)] }, { http_interactions: [interaction({ string: ASKED })] }];
  return [
    fc.oneof(
      spoiled([HAR]),
      spoiled(exported),
      spoiled(vcr, (document) => stringify(document)),
    ),
    (content) =>
      unlessRefused(async () => {
        const run = openRun(config, { dotenvs: { variables: {}, loaded: [], variants: [] }, mayWrite: true });
        const puts = [];
        run.store.commit = ({ put }) => puts.push(put);
        run.store.withdraw = () => {};
        const file = box.write('source', content);
        const source = new FileImport({ file, source: readSource(file), cassette: 'a' }, run, config, []);
        await source.read();
        expect(source.save().imported).toBe(parseTrajectory(Buffer.from(printTrajectory(puts))).length);
      }),
  ];
});

const SCRIPT = {
  seed: 1,
  rules: [
    { when: { user: 'weather', model: '^gpt' }, fault: 'rate-limit', times: 1 },
    { when: { toolResult: '.' }, reply: { text: 'Hi', toolCalls: [{ name: 'look', arguments: { at: 1 } }] } },
  ],
  mcp: {
    shop: {
      tools: { stock: { inputSchema: { type: 'object' }, results: [{ matches: { item: '^co' }, text: 'One' }] } },
      resources: { 'shop://hours': { text: '9 to 5' } },
      prompts: { greet: { arguments: [{ name: 'who' }], text: 'Greet {{who}}.' } },
      faults: [{ fault: 'tool-error', tool: 'stock' }],
    },
  },
};
const CONFIG = {
  mode: 'auto',
  cassette: 'a/b',
  dir: 'cassettes',
  maxAge: '30d',
  upstream: { own: 'http://127.0.0.1:1/v1' },
  routeMode: { own: 'replay' },
  matchHeaders: ['x-a'],
  redact: ['key-\\d+'],
  saveStatus: [429],
  rules: [{ ignorePath: 'a.b[*].c' }, { ignore: 'took (\\d+) ms' }, { bind: 'ticket-\\w+' }],
};

fuzz('a spoiled script is taken or refused in words', 150, async () => {
  const { cwd, write } = await sandbox();
  const read = (content) => readScript({ script: write('script.yaml', content), cwd }).unapplied();
  expect(read(stringify(SCRIPT))).not.toEqual([]);
  return [spoiled([SCRIPT], (document) => stringify(document)), (content) => unlessRefused(() => read(content))];
});

fuzz('a spoiled config is taken or refused in words', 150, async () => {
  const { cwd, write } = await sandbox();
  const read = (content, env) => {
    write('reprise.config.json', content);
    return openRun(resolveConfig({}, env, cwd), { dotenvs: { variables: {}, loaded: [], variants: [] }, store: {} });
  };
  expect(read(CONFIG, {}).rules).toHaveLength(3);
  const names = ['UPSTREAM', 'PORT', 'CASSETTE', 'ROUTE_MODE', 'MAX_AGE', 'REDACT', 'RULES', 'SAVE_STATUS', 'STORE'];
  const variable = fc.constantFrom(...names.map((name) => `REPRISE_${name}`));
  return [
    fc.oneof(
      fc.tuple(spoiled([CONFIG]), fc.constant({})),
      fc.tuple(fc.constant({}), fc.dictionary(variable, awkwardText, { maxKeys: 1 })),
    ),
    ([content, env]) => unlessRefused(() => read(content, env)),
  ];
});
