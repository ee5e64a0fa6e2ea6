import { cpSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { completion, sendJson } from '../../support/chat.mjs';
import { CLI, startUpstream, tempFolder } from '../../support/sandbox.mjs';
import { notesBox, notesOverHttp } from './raw-client.mjs';

const AGENT = fileURLToPath(new URL('agent.mjs', import.meta.url));

function model({ json: { messages } }, response) {
  const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
  const [name, args] =
    [
      ['desk_poke', { key: 'file', value: messages[0].content.slice(5) }],
      ['desk_peek', { key: 'file' }],
      ['shelf_peek', { key: 'colour' }],
    ][results.length] ?? [];
  const call = { id: `call_${results.length}`, type: 'function', function: { name, arguments: JSON.stringify(args) } };
  sendJson(response, completion(name ? { role: 'assistant', tool_calls: [call] } : `${results[1]} is ${results[2]}`));
}

test('an agent with a model and two servers replays from one cassette in another folder', {
  timeout: 60_000,
}, async () => {
  const box = await notesBox();
  box.upstream.answer = model;
  const state = { colour: 'green' };
  const shelf = await startUpstream(notesOverHttp(state));
  const run = (flags, server, options) =>
    box.reprise(['run', ...flags, '--', process.execPath, AGENT, CLI, ...server], options);
  const upstream = ['--upstream', `shelf=${shelf.url}/mcp`];
  expect(await run(upstream, box.command)).toMatchObject({ code: 0, stdout: `${box.cwd}/todo.txt is green\n` });

  const { stdout: shown } = await box.reprise(['show']);
  expect(shown.match(/POST|tools\/call \w+/g).join()).toBe(
    'POST,tools/call poke,POST,tools/call peek,POST,tools/call peek,POST',
  );
  const { stdout: listed } = await box.reprise(['ls', 'default']);
  expect(listed).toContain('model → desk.poke → model → desk.peek → model → shelf.peek → model');

  const cwd = tempFolder();
  cpSync(box.dir, `${cwd}/cassettes`, { recursive: true });
  const calls = box.upstream.seen.length + shelf.seen.length;
  const replayed = await run([], ['no-such-server'], { cwd, env: { CI: 'true' } });
  expect(replayed).toMatchObject({ code: 0, stdout: `${cwd}/todo.txt is green\n` });
  expect(box.upstream.seen.length + shelf.seen.length).toBe(calls);

  state.colour = 'red';
  const live = await run(['--mode', 'replay', '--mcp-mode', 'passthrough', ...upstream], box.command);
  expect(live).toMatchObject({ code: 1, stderr: expect.stringContaining('The tool shelf_peek gave another result') });
});
