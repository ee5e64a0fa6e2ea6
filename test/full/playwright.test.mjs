import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import { expect, test } from 'vitest';
import { scriptedCompletion } from '../../examples/scripted-model.mjs';
import { OFFLINE } from '../server/intercept/clients.mjs';
import { sendJson } from '../support/chat.mjs';
import { expectPass, project, ROOT } from '../testing/fixtures/runners.mjs';
import { chromiumPath } from './viewer/browser.mjs';

async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return String(port);
}

async function example() {
  const answer = (request, response) => sendJson(response, scriptedCompletion(request.json));
  const box = await project('node-test', answer, ['@playwright/test', 'ws']);
  const filter = (file) => !/node_modules$/.test(file);
  cpSync(path.join(ROOT, 'examples/playwright'), box.cwd, { recursive: true, filter });
  Object.assign(box.env, OFFLINE, { CHROMIUM: chromiumPath(), PORT: await freePort() });
  const command = [path.join(ROOT, 'node_modules/@playwright/test/cli.js'), 'test', '--workers=2', '--reporter=list'];
  return { ...box, playwright: (args, options) => box.run(args, { command, ...options }) };
}

test('the example replays in parallel with no key, records the same again, and explains an edit', async () => {
  const box = await example();
  const committed = box.files();
  expect(box.cassettes()).toHaveLength(3);
  for (const under of [undefined, []]) {
    const replay = await box.playwright([], { env: { CI: 'true' }, under });
    expectPass(replay);
    expect(replay.output).toContain('✓ reprise: 5 replayed, 0 recorded, 0 missed');
  }
  expectPass(await box.playwright([], { env: { REPRISE_MODE: 'record', OPENAI_API_KEY: 'none' } }));
  expect([box.files(), box.upstream.seen.length]).toEqual([committed, 5]);

  box.write('agent.js', readFileSync(path.join(box.cwd, 'agent.js'), 'utf8').replace('a shop', 'a bakery'));
  const { code, output } = await box.playwright(['-g', 'API'], { env: { CI: 'true' } });
  expect(output).toMatch(/miss {2}cassette "coupons.spec\/answers over the API".*- .*a shop.*\+ .*a bakery/s);
  expect([code, box.upstream.seen.length]).toEqual([1, 5]);
});

test('the mark follows a body’s events and a WebSocket, does not stop other origins, and is needed', async () => {
  const box = await example();
  box.write('package.json', {});
  box.write(
    'playwright.config.js',
    'module.exports = { use: { launchOptions: { executablePath: process.env.CHROMIUM } }, webServer: { command: "node --import reprise-proxy/register server.js", port: +process.env.PORT } };',
  );
  box.write(
    'server.js',
    `const client = new (require('openai'))({ maxRetries: 0 });
    const say = (content) => client.chat.completions.create({ model: 'm', messages: [{ role: 'user', content }] })
      .then(({ choices }) => choices[0].message.content, String);
    const server = require('node:http').createServer((request, response) => {
      if (request.method === 'OPTIONS') return response.writeHead(405).end();
      response.setHeader('access-control-allow-origin', '*');
      request.resume().on('end', async () => response.end(request.method === 'POST' ? await say(request.url) : 'page'));
    }).listen(process.env.PORT, '127.0.0.1');
    new (require('ws').WebSocketServer)({ server })
      .on('connection', (socket) => socket.on('message', async (text) => socket.send(await say(String(text)))));`,
  );
  box.write(
    'coupons.spec.js',
    `const { test, expect } = require('reprise-proxy/playwright');
    const [own, other] = ['127.0.0.1', 'localhost'].map((host) => 'http://' + host + ':' + process.env.PORT);
    test.beforeEach(({ page }) => page.goto(own));
    test('other origin', async ({ page }) => {
      const ask = (url) => fetch(url, { method: 'POST', body: 'x'.repeat(200000) }).then((reply) => reply.text());
      expect(await page.evaluate(ask, other + '/card')).toContain('cards');
    });
    test('socket', async ({ page }) => {
      const ask = (url) => new Promise((resolve) => {
        const socket = Object.assign(new WebSocket(url), { onopen: () => socket.send('ship'), onmessage: ({ data }) => resolve(data) });
      });
      expect(await page.evaluate(ask, own.replace('http', 'ws'))).toContain('two days');
    });
    if (process.env.CI) test('unmarked', async () => {
      const ask = (headers) => fetch(own + '/card', { method: 'POST', headers }).then((reply) => reply.text());
      expect(await ask({})).toContain('cassette "shared" has no recording');
      expect(await ask({ 'x-reprise-take': 'http://elsewhere.test:80/t/1' })).toContain('not the URL of a take on this machine');
    });`,
  );
  for (const env of [{}, { CI: 'true' }])
    expectPass(await box.playwright([], { env: { OPENAI_API_KEY: 'none', ...env } }));
  expect(box.cassettes()).toEqual(expect.arrayContaining(['coupons.spec/other-origin', 'coupons.spec/socket']));
  expect(box.upstream.seen).toHaveLength(2);
});
