import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { expect, test } from 'vitest';
import { sandbox, startUpstream } from '../../support/sandbox.mjs';
import { client, companyProxy, intercepting, OFFLINE, output } from './clients.mjs';

const outside = (_, response) => response.end('from outside');

/** The status of a request to the proxy at `url`, with the credentials in that URL. */
async function statusOf(url, method, path) {
  const { origin, username, password } = new URL(url);
  const headers = username ? { 'proxy-authorization': `Basic ${btoa(`${username}:${password}`)}` } : {};
  const call = request(origin, { method, path, headers, agent: false }).end();
  const [reply] = await once(call, method === 'CONNECT' ? 'connect' : 'response');
  reply.socket.destroy();
  return reply.statusCode;
}

test('replay refuses any other host, names it and fails the run, though the client swallows the error', async () => {
  const [box, local] = await Promise.all([sandbox(), startUpstream(outside)]);
  const command = client(`
    import { connect } from 'node:net';
    for (const url of ['https://stats.test/a?key=hush', 'http://plain.test/', '${local.url}']) console.log(await post(url));
    connect(5432, 'db.test', () => console.log('connected')).on('error', ({ code }) => console.log(code));`);
  const env = { ...OFFLINE, NO_PROXY: '*' };
  const { code, stdout, stderr } = await box.reprise(['run', '--intercept', '--mode', 'replay', '--', ...command], {
    env,
  });
  expect(stdout).toMatch(/^Reprise: A call to stats.test was refused.*\n.*plain.test.*\nfrom outside\nECONNREFUSED\n$/);
  for (const host of ['stats.test', 'plain.test', 'db.test:5432']) expect(stderr).toContain(`--allow-host ${host}.`);
  expect(stderr).not.toContain('hush');
  expect(code).toBe(1);
});

test.each([
  ['replay', ['*.stats.test'], []],
  ['auto', undefined, [expect.stringContaining('eu.stats.test is in no route, so replay will refuse it')]],
])("in %s with %j allowed, a host is reached through the user's own proxy", async (mode, allowHost, unrecorded) => {
  const box = await sandbox(outside);
  const company = await companyProxy(box.upstream.url);
  const proxy = await intercepting(box, mode, { allowHost, env: { HTTP_PROXY: `http://ana:p%40ss%@${company.host}` } });
  expect(await output(proxy, `console.log(await post('http://eu.stats.test/'))`)).toBe('from outside\n');
  expect(await statusOf(proxy.env.HTTPS_PROXY, 'CONNECT', 'eu.stats.test:443')).toBe(200);
  expect(await statusOf(proxy.env.HTTP_PROXY, 'GET', 'http://eu.stats.test/a')).toBe(200);
  expect(company.seen).toEqual([
    'CONNECT eu.stats.test:80 ana:p@ss%',
    'CONNECT eu.stats.test:443 ana:p@ss%',
    'GET http://eu.stats.test/a',
  ]);
  expect(await proxy.stop()).toMatchObject({ ok: true, unrecorded });
});

test.each([
  ['http://search.test/api', '/q'],
  ['http://search.test/v2', '?q=tea'],
])('a host is recorded once %s is a route, and %s reaches it as it was sent', async (search, rest) => {
  const box = await sandbox(outside);
  const company = await companyProxy(box.upstream.url);
  for (const mode of ['auto', 'replay']) {
    const options = { upstream: { search }, env: { HTTP_PROXY: company.host } };
    const proxy = await intercepting(box, mode, options);
    expect(await output(proxy, `console.log(await post('${search}${rest}', 'tea'))`)).toBe('from outside\n');
  }
  expect(company.seen).toEqual([`POST ${search}${rest}`]);
});

test('the proxy is on loopback, and serves nobody who lacks its secret', async () => {
  const box = await sandbox(outside);
  const { env } = await intercepting(box, 'auto');
  const { host, hostname } = new URL(env.HTTPS_PROXY);
  const target = new URL(box.upstream.url);
  expect(hostname).toBe('127.0.0.1');
  for (const url of [`http://${host}`, `http://run:wrong@${host}`]) {
    expect(await statusOf(url, 'CONNECT', target.host)).toBe(407);
    expect(await statusOf(url, 'GET', target.href)).toBe(407);
  }
  const unclaimed = connect(Number(new URL(env.REPRISE_INTERCEPT_URL).pathname.slice(1)), hostname);
  await once(unclaimed.end().resume(), 'close');
  expect(box.upstream.seen).toEqual([]);
  expect(await statusOf(env.HTTPS_PROXY, 'CONNECT', target.host)).toBe(200);
  expect(await statusOf(env.HTTPS_PROXY, 'CONNECT', '[')).toBe(400);
});

test('--allow-host takes hosts, not URLs', async () => {
  const opening = intercepting(await sandbox(), 'replay', { allowHost: ['https://stats.test/'] });
  await expect(opening).rejects.toThrow('a host with no scheme or path');
});
