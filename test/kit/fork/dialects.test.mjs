import { expect, test } from 'vitest';
import { renderReply } from '../../../src/script/render/index.ts';
import { bodyBytes } from '../../../src/wire/framer.ts';
import { sandbox } from '../../support/sandbox.mjs';
import { AGENT, converse, DIALECTS } from './agent.mjs';

const resultsIn = ({ body }) => String(body).match(/sunny|snow/g);

/** Answers with the results that it was told, in the dialect that asked. */
const model = (route) => (request, response) => {
  const [path, query = ''] = request.url.split('?');
  const asked = { method: 'POST', route, path, query, headers: request.headers, form: 'json', body: request.json };
  const reply = renderReply({ text: `told:${resultsIn(request)}` }, asked, 1);
  response.writeHead(200, reply.headers).end(bodyBytes(reply));
};

const WAYS = Object.keys(DIALECTS).flatMap((name) => [false, true].map((stream) => ({ name, stream })));

test.for(WAYS)('$name, streamed: $stream, takes a reply and a result, and replays', async ({ name, stream }) => {
  const box = await sandbox(model(DIALECTS[name].path().split('/')[1]));
  const recording = await box.open('auto');
  await converse(recording.url, name, stream);
  await recording.stop();
  box.upstream.seen.length = 0;

  const flags = ['--turn', '2', '--as', 'other', '--tool-result', 'snow', '--reply', 'Brr'];
  const forked = await box.reprise(['fork', 'default', ...flags, '--', process.execPath, AGENT, name, String(stream)]);
  expect(forked.code, forked.stderr).toBe(0);
  expect(forked.stderr).toContain('Brr');
  expect(forked.stderr).toMatch(/the result of .*\n +- .*sunny.*\n +\+ snow/);
  expect(box.upstream.seen.map(resultsIn)).toEqual([['snow', 'sunny']]);

  const replay = await box.open('replay', { cassette: 'other' });
  expect(await converse(replay.url, name, stream)).toEqual(JSON.parse(forked.stdout));
});
