// REPRISE_KILLS=300 makes a long run of it, and REPRISE_SEED another one.
import { cpSync, existsSync, readdirSync, rmSync, watch } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseTrajectory } from '../../src/store/cassette/format.ts';
import { ask, assistant, CHAT, chat, echo, system, user } from '../support/chat.mjs';
import { REPLIES, send } from '../support/providers.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { httpClient, notesOverHttp } from '../transports/mcp/raw-client.mjs';
import { dial, responses, socketBox } from '../transports/websocket/support.mjs';

const KILLS = Number(process.env.REPRISE_KILLS ?? 1);
const OPTIONS = { timeout: 60_000 * KILLS };
const moments = (max) =>
  fc.sample(fc.noBias(fc.integer({ min: 0, max })), { seed: Number(process.env.REPRISE_SEED ?? 9), numRuns: KILLS });

/** Each opens a session, and gives the function that has one turn in it. */
const CLIENTS = {
  chat: (proxy, name) => async (text) => (await ask(proxy, chat(`${name} ${text}`))).said,
  // Both writers add to one file.
  branch: (proxy, name) => async (text) =>
    (await ask(proxy, chat([user('Hi'), assistant('Yes?'), user(`${name} ${text}`)]))).said,
  stream: (proxy, name) => async (text) => (await ask(proxy, chat(`${name} ${text}`, { stream: true }))).text,
  async mcp(proxy, name) {
    const client = await httpClient(`${proxy.url}/c/${name}/mcp/notes`).hello();
    return (text) => client.call('poke', { key: text, value: name });
  },
  async responses(proxy, name) {
    const client = await dial(proxy, `/c/${name}/openai/v1/responses`);
    return (text) => untilClosed(client, client.turn(text));
  },
  // Nothing tells Reprise where a reply of this API ends.
  async unknown(proxy, name) {
    const client = await dial(proxy, `/c/${name}/openai/v1/feed`);
    return async (text) => {
      const start = client.frames.length;
      client.say({ text });
      await untilClosed(client, client.until(/"last":true/));
      return client.frames.slice(start).join();
    };
  },
};

function untilClosed({ closed }, answer) {
  return Promise.race([answer, closed.then(() => Promise.reject(new Error('The socket closed.')))]);
}

async function providers() {
  const box = await socketBox((socket, { url }) => {
    if (url.endsWith('/responses')) return responses(socket);
    socket.hear(({ text }) => {
      for (let piece = 0; piece < 40; piece++) socket.say({ text, piece, last: piece === 39 });
    });
  });
  const notes = notesOverHttp();
  box.upstream.answer = (request, response) => {
    if (request.url === '/mcp') return notes(request, response);
    const { stream, messages } = request.json;
    return stream ? send(response, REPLIES.chat({ text: messages[0].content, stream })) : echo(request, response);
  };
  return box;
}

/** Talks until the proxy dies, and gives the answers that came whole. */
async function talk(proxy, kind, name, onAnswer) {
  const answers = [];
  try {
    const turn = await CLIENTS[kind](proxy, name);
    for (;;) onAnswer(answers.push(await turn(`turn ${answers.length}`)));
  } catch (error) {
    if (!proxy.child.killed) throw error;
    return { kind, name, answers };
  }
}

async function expectReplays(proxy, sessions) {
  for (const { kind, name, answers } of sessions.filter(({ answers }) => answers.length)) {
    const turn = await CLIENTS[kind](proxy, name);
    for (const [number, answer] of answers.entries()) {
      const replayed = await Promise.race([turn(`turn ${number}`), sleep(5000, 'no whole reply', { ref: false })]);
      expect(replayed, `${kind} ${name}, turn ${number}`).toBe(answer);
    }
  }
}

const filesOf = (box) => (existsSync(box.dir) ? box.files() : {});
const leftovers = ({ dir }) => readdirSync(path.join(dir, '.journal')).filter((name) => name !== '.gitignore');

/** A take that closes has the journal compacted, so that many kills come in the middle of that. */
async function keepCompacting({ url, child }, name) {
  const control = (rest, body, method) => ask({ url }, body, { path: `/_reprise/takes${rest}`, method });
  for (let count = 0; !child.killed; count++) {
    const { id } = (await control('', { cassette: `${name}/${count}` })).json;
    await ask({ url }, chat('Hi'), { path: `/t/${id}${CHAT}` });
    expect((await control(`/${id}`, {}, 'DELETE')).json).toMatchObject({ ok: true });
  }
}

test('two writers are killed at any moment, and every answer of theirs replays', OPTIONS, async () => {
  const box = await providers();
  const flags = ['--upstream', `notes=${box.upstream.url}/mcp`, '--log-level', 'info'];
  const env = { REPRISE_UPSTREAM: undefined };
  flags.push(...box.env.REPRISE_UPSTREAM.split(',').flatMap((pair) => ['--upstream', pair]));
  let sessions = [];
  for (const [round, moment] of moments(150).entries()) {
    const writers = await Promise.all([0, 1].map(() => box.serve('auto', flags, { env })));
    const before = sessions;
    const talks = writers.map(async (writer, number) => {
      const name = `writer-${round}-${number}`;
      let left = 10 + (number ? moment : 150 - moment);
      const onAnswer = () => --left || writer.child.kill('SIGKILL');
      const compacting = keepCompacting(writer, name).catch((error) => writer.child.killed || Promise.reject(error));
      const talked = await Promise.all(Object.keys(CLIENTS).map((kind) => talk(writer, kind, name, onAnswer)));
      await Promise.all([compacting, writer.done]);
      return talked;
    });
    sessions = (await Promise.all(talks)).flat();
    for (const text of Object.values(filesOf(box))) parseTrajectory(Buffer.from(text));
    // The last round's answers have been compacted by now, and this round's are partly in journals.
    const replay = await box.open('replay');
    await expectReplays(replay, [...before, ...sessions]);
    await replay.stop();
    if (round % 5 === 4) {
      rmSync(box.dir, { recursive: true });
      sessions = [];
    }
  }
  await (await box.open('auto')).stop();
  if (sessions.length) expect(leftovers(box)).toEqual([]);
  await expectReplays(await box.open('replay'), sessions);
});

const NAMES = Array.from({ length: 40 }, (_, number) => `Question ${number}`);
const asking = (prompt, name) => chat([system(prompt), user(name)]);
const entry = (name) => ({
  request: {
    method: 'POST',
    url: 'https://api.openai.com/v1/chat/completions',
    postData: { mimeType: 'application/json', text: JSON.stringify(asking('Be brief', name)) },
  },
  response: {
    status: 200,
    content: { mimeType: 'application/json', text: JSON.stringify({ choices: [{ message: { content: name } }] }) },
  },
});

async function askAll(box, mode, prompt) {
  const proxy = await box.open(mode);
  for (const name of NAMES) await ask(proxy, asking(prompt, name));
  await proxy.stop();
}

/** Each makes ready for a command that changes many files, and gives its arguments. */
const COMMANDS = {
  import: (box) => ['import', box.write('calls.har', { log: { entries: NAMES.map(entry) } })],
  async accept(box) {
    await askAll(box, 'auto', 'Be brief');
    await askAll(box, 'replay', 'Be very brief');
    return ['accept', '--all'];
  },
  async prune(box) {
    await askAll(box, 'auto', 'Be brief');
    const body = JSON.stringify(JSON.stringify(asking('Be brief', NAMES[0])));
    box.write(
      'one.mjs',
      `await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body: ${body} })`,
    );
    await box.reprise(['run', '--', process.execPath, 'one.mjs']);
    return ['prune', '--complete', 'latest', '--delete'];
  },
};

const contents = (box) =>
  Object.entries(filesOf(box)).map(([name, text]) => [
    name,
    parseTrajectory(Buffer.from(text)).map(({ request, reply }) => [request.body, reply.frames]),
  ]);

test.each(Object.keys(COMMANDS))(
  '%s is killed as it writes, and a second try finishes the job',
  OPTIONS,
  async (name) => {
    const box = await sandbox(echo);
    const args = await COMMANDS[name](box);
    box.write('cassettes/.journal/.gitignore', '*\n');
    const start = path.join(box.env.HOME, 'start');
    cpSync(box.cwd, start, { recursive: true, preserveTimestamps: true });
    const original = contents(box);
    expect(await box.reprise(args)).toMatchObject({ code: 0 });
    const wanted = contents(box);
    expect(wanted).not.toEqual(original);
    for (const moment of moments(100).slice(KILLS / 2)) {
      rmSync(box.dir, { recursive: true });
      cpSync(start, box.cwd, { recursive: true, preserveTimestamps: true });
      const { child, done } = box.start(args);
      let left = moment;
      const watcher = watch(path.join(box.dir, '.journal'), () => left-- || child.kill('SIGKILL'));
      await done;
      watcher.close();
      for (const file of contents(box)) expect([...original, ...wanted]).toContainEqual(file);
      // What the first try accepted is no longer as it was when it missed.
      const { code, stdout, stderr } = await box.reprise(args);
      expect(code === 0 || (name === 'accept' && /changed/.test(stdout + stderr)), stdout + stderr).toBe(true);
      await (await box.open('auto')).stop();
      expect(contents(box)).toEqual(wanted);
      expect(leftovers(box)).toEqual([]);
    }
  },
);
