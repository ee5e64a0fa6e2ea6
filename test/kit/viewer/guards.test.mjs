import { expect, test } from 'vitest';
import { ask, chat, echo } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';
import { madeUp } from '../../support/secrets.mjs';
import { api, get, startUi } from './support.mjs';

test.each(['a proxy', 'reprise ui'])('on %s, a page of another origin can read nothing', async (kind) => {
  const box = await sandbox(echo);
  const server = kind === 'a proxy' ? await box.open('replay') : await startUi(box);
  const foreign = [
    { origin: 'https://example.com' },
    { origin: 'null' },
    { host: 'example.com' },
    { 'sec-fetch-site': 'same-site' },
    { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'iframe' },
  ];
  for (const path of ['', 'app.js', 'api/cassettes', 'api/events'])
    for (const headers of foreign) expect((await get(server, path, headers)).status).toBe(403);
  const followed = { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' };
  expect((await get(server, 'api/cassettes', followed)).status).toBe(403);
  expect((await get(server, '', followed)).text).toContain('app.js');
  for (const path of ['', 'api/cassettes', 'api/nothing']) {
    const { headers } = await get(server, path);
    expect(headers['content-security-policy']).toMatch(
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'$/,
    );
    expect(headers).toMatchObject({ 'x-content-type-options': 'nosniff', 'x-frame-options': 'DENY' });
    expect(Object.keys(headers).filter((name) => name.startsWith('access-control'))).toEqual([]);
  }
});

test('a name cannot leave the folder, and a bad one does not fail the run', async () => {
  const box = await sandbox(echo);
  await ask(await box.open('auto'), chat('Hello'));
  const proxy = await box.open('replay');
  const [text] = Object.values(box.files());
  const outside = box.write('outside/a.json', text);
  const queries = [
    ...['../outside', 'default/../../outside', '..\\outside', `${box.cwd}/outside`, '.', '\0'].map((cassette) => ({
      cassette,
    })),
    ...['../../outside/a.json', outside].map((file) => ({ cassette: 'default', file })),
  ];
  for (const query of queries) await expect(api(proxy, 'turns', query)).rejects.toThrow('404 There is no');
  await expect(api(proxy, 'run', { id: '../../outside/a' })).rejects.toThrow('404 There is no run');
  await expect(api(proxy, 'constructor')).rejects.toThrow('404');
  await expect(api(proxy, 'turns')).rejects.toThrow('400 The query needs "cassette".');
  expect((await proxy.stop()).ok).toBe(true);
});

test('beyond loopback the token gives a cookie, which opens the viewer and nothing else', async () => {
  const token = `${madeUp('viewer')}+a`;
  const proxy = await (await sandbox(echo)).open('replay', { host: '0.0.0.0', token });
  const browser = { host: 'reprise:4747', 'sec-fetch-site': 'same-origin' };
  for (const path of ['', '?token=wrong', 'api/info', `api/info?token=${token}`])
    expect(await get(proxy, path, browser)).toMatchObject({ status: 403, text: expect.stringContaining('?token=') });
  const { status, headers } = await get(proxy, `?token=${token}`, browser);
  expect([status, headers.location]).toEqual([303, './']);
  expect(headers['set-cookie']).toEqual([expect.stringMatching(/^reprise-\w+=\w+; HttpOnly; SameSite=Lax$/)]);
  const [cookie] = headers['set-cookie'][0].split(';');
  expect((await get(proxy, 'api/info', { ...browser, cookie: `a=b; ${cookie}` })).status).toBe(200);
  expect((await get(proxy, 'api/info', { 'x-reprise-token': token })).status).toBe(200);
  expect((await get(proxy, 'api/info', { ...browser, cookie: `${cookie}0` })).status).toBe(403);
  expect((await get(proxy, 'api/info', { ...browser, cookie, origin: 'http://reprise:8080' })).status).toBe(403);
  expect((await get(proxy, 'report', { cookie })).status).toBe(403);
});

test.each([
  [['--host', '0.0.0.0'], 'Beyond loopback the viewer needs a token'],
  [['--port', 'high'], '--port'],
])('reprise ui %j is refused', async (args, message) => {
  const { code, stderr } = await (await sandbox(echo)).reprise(['ui', ...args]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});
