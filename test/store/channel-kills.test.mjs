// REPRISE_KILLS=30 makes a long run of it, and REPRISE_SEED another one.
import { readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseTrajectory } from '../../src/store/cassette/format.ts';
import { httpClient, notesBox, notesOverHttp, stdioClient } from '../transports/mcp/raw-client.mjs';
import { dial, realtime, socketBox } from '../transports/websocket/support.mjs';

const KILLS = Number(process.env.REPRISE_KILLS ?? 1);
const SEED = Number(process.env.REPRISE_SEED ?? 9);
// In a long run, the longest outlast the wait before a batch is saved.
const MOMENTS = fc.sample(fc.noBias(fc.integer({ min: 0, max: Math.min(60 * KILLS, 700) })), {
  seed: SEED,
  numRuns: KILLS,
});

const CALLS = [
  (client, key, value) => client.call('poke', { key, value }),
  (client, key) => client.call('peek', { key: `note ${key.slice(5) - 1}` }),
  (client, key) => client.call('confirm', { what: key }),
  (client, key) => Promise.all([1, 0].map((ms) => client.call('slow', { ms, key }, { progressToken: ms + key }))),
];
/** What the server says after its response is part of the answer. */
async function watch(client, key) {
  await client.request('acme/watch', { key });
  while (client.heard.at(-1).params?.key !== key && !client.child.stdout.closed) await sleep(1);
  expect(client.heard.at(-1).params).toMatchObject({ key });
  return client.heard.at(-1);
}

async function mcpTurns(client, value, calls) {
  await client.hello();
  return (number) => calls[number % calls.length](client, `note ${number}`, value);
}

const overStdio = (started, value) => mcpTurns(stdioClient(started), value, [...CALLS, watch]);
const standIn = (box, flags, env) => {
  const started = box.start(['mcp', 'notes', ...flags, '--', ...box.command], { env });
  started.child.stdin.on('error', () => {});
  box.standIn = started;
  return started;
};
const joined = (box, { url }, value) => overStdio(standIn(box, [], { REPRISE_URL: url }), value);

async function socketAndHttpBox() {
  const box = await socketBox();
  box.upstream.answer = notesOverHttp();
  box.env.REPRISE_UPSTREAM += `,notes=${box.upstream.url}/mcp`;
  return box;
}

/** `join` gives the function that has one turn. Its answers depend on `value`. */
const WAYS = {
  'reprise mcp alone': { makeBox: notesBox, join: joined, isAlone: true },
  'the proxy that reprise mcp has joined': { makeBox: notesBox, join: joined },
  'the proxy of MCP over HTTP': {
    makeBox: socketAndHttpBox,
    join: (_, { url }, value) => mcpTurns(httpClient(`${url}/mcp/notes`), value, CALLS),
  },
  'the proxy of a WebSocket': {
    makeBox: socketAndHttpBox,
    async join(box, proxy, value) {
      box.talk = realtime(value);
      const client = await dial(proxy, '/openai/v1/realtime');
      await client.until(/session\.created/);
      return (number) => client.turn(String(number));
    },
  },
};

/** Gives the answers that came whole before the kill. */
async function talkUntilKilled({ child, done }, turn, ms) {
  const answers = [await turn(0)];
  const gone = done.then(() => Promise.reject(new Error('It has ended.')));
  setTimeout(() => child.kill('SIGKILL'), ms);
  try {
    for (;;) answers.push(await Promise.race([gone, turn(answers.length)]));
  } catch (error) {
    if (!child.killed) throw error;
  }
  await done;
  return answers;
}

test.for(Object.keys(WAYS))(
  '%s is killed as it records, and every answer replays',
  { timeout: 60_000 * KILLS },
  async (way) => {
    const { makeBox, join, isAlone } = WAYS[way];
    const box = await makeBox();
    for (const [round, moment] of MOMENTS.entries()) {
      // Every other round records over what the kill before it left, with other answers.
      const [mode, value] = [round % 2 ? 'record' : 'auto', `round ${round}`];
      if (mode === 'auto') rmSync(box.dir, { recursive: true, force: true });
      const victim = isAlone ? standIn(box, ['--mode', mode]) : await box.serve(mode);
      const answers = await talkUntilKilled(
        victim,
        await (isAlone ? overStdio(victim, value) : join(box, victim, value)),
        moment,
      );
      if (box.standIn && !isAlone)
        expect(await box.standIn.done).toMatchObject({ code: 1, stderr: expect.stringContaining('has lost its take') });
      for (const text of Object.values(box.files())) parseTrajectory(Buffer.from(text));
      // From the journal, or from the files that it has been compacted into.
      if (moment % 2) await box.open('auto');
      const replay = await box.open('replay');
      const turn = await join(box, replay, value);
      for (const [number, answer] of answers.entries())
        expect(
          await Promise.race([turn(number), sleep(5000, 'no whole answer', { ref: false })]),
          `round ${round}, turn ${number} of ${answers.length}`,
        ).toEqual(answer);
      expect(await replay.stop()).toMatchObject({ ok: true });
    }
    await (await box.open('auto')).stop();
    expect(readdirSync(path.join(box.dir, '.journal'))).toEqual(['.gitignore']);
  },
);
