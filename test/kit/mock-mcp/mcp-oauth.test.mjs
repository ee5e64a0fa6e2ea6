import { hash } from 'node:crypto';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ControlClient } from '../../../src/testing/client.ts';
import { sandbox } from '../../support/sandbox.mjs';
import { connect, SDKS } from './mcp-clients.mjs';

const REDIRECT = 'http://127.0.0.1/callback';
const TOOLS = { look: { text: 'Seen.' }, wipe: { text: 'Wiped.' } };
const sentBack = async (url) =>
  new URL((await fetch(url, { redirect: 'manual' })).headers.get('location')).searchParams;

/** What an application keeps, with a user who follows each link. */
function account(method = 'none') {
  const kept = { visits: [], issued: [] };
  const provider = {
    redirectUrl: REDIRECT,
    clientMetadata: { redirect_uris: [REDIRECT], token_endpoint_auth_method: method },
    state: () => 'a b',
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void Object.assign(kept, { client }),
    tokens: () => kept.issued.at(-1),
    saveTokens: (tokens) => void kept.issued.push(tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void Object.assign(kept, { verifier }),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (discovery) => void Object.assign(kept, { discovery }),
    redirectToAuthorization: async (url) => void kept.visits.push(await sentBack(url)),
  };
  return { kept, provider };
}

async function signIn(sdk, url, method, Transport = SDKS[sdk].Http) {
  const { kept, provider } = account(method);
  const open = () => new Transport(new URL(url), { authProvider: provider });
  let transport = open();
  const finish = () => transport.finishAuth(sdk === 'v1' ? kept.visits.at(-1).get('code') : kept.visits.at(-1));
  await expect(connect(sdk, transport)).rejects.toThrow(/Unauthorized/);
  await finish();
  transport = open();
  return { kept, finish, ...(await connect(sdk, transport)) };
}

const serve = async (oauth) =>
  (await sandbox()).open(undefined, { script: { mcp: { shop: { tools: TOOLS, oauth } } } });

describe.each(Object.keys(SDKS))('the %s client', (sdk) => {
  test.each(['none', 'client_secret_basic', 'client_secret_post'])('signs in to a take with %s', async (method) => {
    const proxy = await (await sandbox()).open('replay');
    const script = { mcp: { shop: { tools: TOOLS, oauth: { scopes: ['read'] } } } };
    const take = await new ControlClient(proxy.url).open({ cassette: 'a', script });
    const { call, kept } = await signIn(sdk, take.mcpUrl('shop'), method);
    expect(await call('look')).toBe('Seen.');
    expect([kept.visits[0].get('state'), kept.issued[0].scope]).toEqual(['a b', 'read']);
    expect((await take.close()).ok).toBe(true);
  });

  test('refreshes a token that has expired', async () => {
    const { call, kept } = await signIn(sdk, (await serve({ expireAfterCalls: 2 })).mcpUrl('shop', 'a/b c'));
    for (let count = 0; count < 5; count++) expect(await call('look')).toBe('Seen.');
    expect([kept.visits.length, kept.issued.length]).toEqual([1, 3]);
  });

  test('asks again for a scope that a tool needs', async () => {
    const proxy = await serve({ scopes: ['read'], toolScopes: { wipe: ['admin'] }, refresh: sdk !== 'v1' });
    const { call, kept, finish } = await signIn(sdk, proxy.mcpUrl('shop'));
    await expect(call('wipe')).rejects.toThrow(/Unauthorized/);
    await finish();
    expect([await call('wipe'), kept.issued.at(-1).scope]).toEqual(['Wiped.', 'read admin']);
  });
});

test('the v1 client cannot gain a scope by refreshing', async () => {
  const { call } = await signIn('v1', (await serve({ toolScopes: { wipe: ['admin'] } })).mcpUrl('shop'));
  await expect(call('wipe')).rejects.toThrow('403');
});

test('a client of HTTP+SSE signs in', async () => {
  const { call } = await signIn('v1', `${(await serve({})).mcpUrl('shop')}/sse`, 'none', SDKS.v1.Sse);
  expect(await call('look')).toBe('Seen.');
});

test('a live server never sees the local token, and its recording replays behind the flow', async () => {
  const box = await sandbox(({ method, body }, response) => {
    const { id, params } = method === 'POST' ? JSON.parse(body) : {};
    if (id === undefined) return response.writeHead(method === 'POST' ? 202 : 405).end();
    const hello = {
      protocolVersion: params.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 's', version: '1' },
    };
    const result = params.name ? { content: [{ type: 'text', text: 'Live.' }] } : hello;
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ jsonrpc: '2.0', id, result }));
  });
  for (const mode of ['record', 'replay']) {
    const proxy = await box.open(mode, {
      script: { mcp: { shop: { oauth: {} } } },
      upstream: { shop: box.upstream.url },
    });
    expect(await (await signIn('v1', proxy.mcpUrl('shop'))).call('look')).toBe('Live.');
    expect((await proxy.stop()).counts[mode === 'record' ? 'recorded' : 'replayed']).toBe(3);
  }
  expect(box.upstream.seen.filter(({ headers }) => headers.authorization)).toEqual([]);
});

describe('a client that makes a mistake', () => {
  const VERIFIER = 'v'.repeat(43);
  async function flow(oauth = {}) {
    const proxy = await serve(oauth);
    const resource = proxy.mcpUrl('shop');
    const post = async (end, body) => (await fetch(`${resource}/oauth/${end}`, { method: 'POST', body })).json();
    const { client_id } = await post('register', JSON.stringify(account().provider.clientMetadata));
    const common = { client_id, resource, redirect_uri: REDIRECT };
    const pkce = { code_challenge: hash('sha256', VERIFIER, 'base64url'), code_challenge_method: 'S256' };
    const link = (more) =>
      `${resource}/oauth/authorize?${new URLSearchParams({ ...common, ...pkce, response_type: 'code', ...more })}`;
    const token = (more) =>
      post(
        'token',
        new URLSearchParams({ ...common, grant_type: 'authorization_code', code_verifier: VERIFIER, ...more }),
      );
    const code = async (more) => (await sentBack(link(more))).get('code');
    const use = async ({ access_token }, url = resource) => {
      const body = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"wipe"}}';
      const { status, headers } = await fetch(url, {
        method: 'POST',
        body,
        headers: { authorization: `Bearer ${access_token}` },
      });
      return `${status} ${headers.get('www-authenticate')}`;
    };
    return { proxy, link, token, code, use };
  }

  test.each([
    [{ code_challenge_method: 'plain' }, {}, 'invalid_request'],
    [{ resource: 'http://127.0.0.1/other' }, {}, 'invalid_target'],
    [{}, { deny: true }, 'access_denied'],
  ])('is sent back with an error for %j %j', async (query, oauth, error) => {
    expect((await sentBack((await flow(oauth)).link(query))).get('error')).toBe(error);
  });

  test('is not sent to a place that it has not registered', async () => {
    const { link } = await flow();
    expect((await fetch(link({ redirect_uri: `${REDIRECT}2` }), { redirect: 'manual' })).status).toBe(400);
  });

  test('gets no token for a wrong verifier, a used code or a used refresh token', async () => {
    const { token, code } = await flow();
    expect((await token({ code: await code(), code_verifier: 'w'.repeat(43) })).error).toBe('invalid_grant');
    const once = { code: await code() };
    const refresh = { grant_type: 'refresh_token', refresh_token: (await token(once)).refresh_token };
    expect((await token(once)).error).toBe('invalid_grant');
    expect([(await token(refresh)).error, (await token(refresh)).error]).toEqual([undefined, 'invalid_grant']);
  });

  test('cannot use a token elsewhere or too late', async () => {
    const { proxy, token, code, use } = await flow({ expiresIn: 60 });
    const tokens = await token({ code: await code() });
    expect(await use(tokens)).toMatch(/^200/);
    expect(await use(tokens, proxy.mcpUrl('shop', 'other'))).toMatch(/^401.*not issued for this server/);
    onTestFinished(() => void vi.useRealTimers());
    vi.setSystemTime(Date.now() + 61_000);
    expect(await use(tokens)).toMatch(/^401.*invalid_token.*expired/);
  });

  test('does not get a scope that the user withholds', async () => {
    const { token, code, use } = await flow({ toolScopes: { wipe: ['admin'] }, grant: ['read'] });
    expect(await use(await token({ code: await code({ scope: 'read admin' }) }))).toMatch(/^403.*scope="read admin"/);
  });
});
