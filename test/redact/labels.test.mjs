// Which labels mean a secret, and how a value may stand behind one.
import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { ask, chat, completion, echo, sendJson } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { everythingIn, madeUp } from '../support/secrets.mjs';

const hex = (label, length) => createHash('sha256').update(label).digest('hex').slice(0, length);
const uuid = (label) => hex(label, 32).replace(/(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-4$3-a$4-');
const mint = (label) => madeUp(label, 44).replace(/[0OIl]/g, 'x');
/** Not a model's API, where matching would forgive a fresh UUID. */
const API = { path: '/openai/records' };
const fill = (form, value) => form.replaceAll('§', value);

/** Records each text with one value and replays it with another, through the built command. */
async function withAnotherValue(rows, envOf = () => ({})) {
  const box = await sandbox(echo);
  const results = new Map();
  for (const mode of ['auto', 'replay']) {
    const proxy = await box.serve(mode, [], { env: envOf(mode) });
    for (const [form, make] of rows) {
      const text = fill(form, make(mode + form));
      const reply = await ask(proxy, chat(text), API);
      results.set(form, reply.outcome === 'replayed' && reply.said !== `re: ${text}` ? 'wrong' : reply.outcome);
    }
    await proxy.stop();
  }
  const stored = everythingIn(box.dir);
  return {
    not: (outcome) => [...results].filter(([, each]) => each !== outcome),
    stored: rows.filter(([form, make]) => stored.includes(make(`auto${form}`))).map(([form]) => form),
  };
}

test('an id in a field named …Key or …Token is content, so another one misses', async () => {
  const rows = [
    ['{"customerKey":"§"}', uuid],
    ['{"customerKey": "§"}', madeUp],
    ['meetingKey: §', (label) => hex(label, 32)],
    ['parcel_key = "§"', uuid],
    ['parcelKeys: ["§"]', uuid],
    ['{"orderToken":"§"}', uuid],
    ['{"parcelKey":"§"}', (label) => hex(label, 24)],
    ['{"voyageLegKey":"§"}', (label) => `01J${hex(label, 23).toUpperCase()}`],
    ['{"payerKey":"§"}', (label) => `cus_${madeUp(label, 14)}`],
    ['{"fromToken":"§"}', mint],
    ['{"stakedToken":"§"}', mint],
    ['GET /quote?toToken=§', (label) => `0x${hex(label, 40)}`],
    ['{"feeToken":"§"}', (label) => `0x${hex(label, 64)}`],
  ];
  expect((await withAnotherValue(rows)).not('missed')).toEqual([]);
});

test("the same values are hidden where the label says that they are a secret's", async () => {
  const forms = [
    'apiKey: "§"',
    '{"accessToken":"§"}',
    'herokuKey = "§"',
    'SHOP_KEY=§',
    'shop_token: §',
    'Your token is §',
  ];
  const rows = [
    ...[...forms, 'config.token = "§"', '> X-Shop-Key: §', '> X-Metabase-Session: §'].map((form) => [form, uuid]),
    ['walletKey = "§"', (label) => `0x${hex(label, 64)}`],
    ['weatherKey = "§"', (label) => hex(label, 32)],
    ['SSECustomerKey="§"', madeUp],
  ];
  const { not, stored } = await withAnotherValue(rows);
  expect([not('replayed'), stored]).toEqual([[], []]);
});

test("a reply's ids come back as recorded, and its lists of keys do not", async () => {
  const record = (id) => ({ ids: [madeUp(id)], customerKey: uuid(id), apiKeys: [madeUp(`key${id}`), madeUp(id + id)] });
  const records = ['a', 'b'].map(record);
  const box = await sandbox((_, response) => sendJson(response, { records, text: JSON.stringify(record('c')) }));
  await ask(await box.open('auto'), {}, API);
  const { json } = await ask(await box.open('replay'), {}, API);
  const apiKeys = Array(2).fill(expect.stringMatching(/^REDACTED__/));
  expect([...json.records, JSON.parse(json.text)]).toEqual(['a', 'b', 'c'].map((id) => ({ ...record(id), apiKeys })));
});

const FIELDS = [
  'API_KEY_OPENAI=§',
  'SECRET_FOR_WEBHOOK=§',
  'TOKEN_CI=§',
  'apiKeyBackup: "§"',
  'DB_PW=§',
  'password_confirmation=§&next=1',
  'user%5Bpassword%5D=§&next=1',
  'Got {"apiKeys":["§"]}',
  'api_key:\n  §\n',
  'password: >-\n  §\n',
  'Your API key:\n\n```\n§\n```',
  '## API key\n\n§',
  'api_key = (\n    "§"\n)',
  'api_key: str = "§"',
  'api_key: Optional[str] = "§"',
  'password: str | None = "§"',
  'const API_KEY: &str = "§";',
  'SECRET_KEY = b"§"',
  'api_key: SecretStr = SecretStr("§")',
  'jwtSecret := []byte("§")',
  'gh auth login --with-token <<< §',
  'docker login --password-stdin -u ana <<<"§"',
  'redis-cli AUTH §',
  'redis-cli -h db auth ana §',
  "CREATE USER ana IDENTIFIED BY '§';",
  "ALTER ROLE ana WITH PASSWORD '§';",
  'get(url, auth=("ana","§"))',
  'HTTPBasicAuth(user, "§")',
  '| API key | § |',
  '|API key|§|',
  'Here is the API key:\n§',
  '<password>\n  §\n</password>',
  'api_key = """§"""',
  '| **Password**   | `§` |',
  '<wsse:Password Type="urn:shop#PasswordText">§</wsse:Password>',
  'root:§@tcp(db:3306)/shop',
  'Log in with password: §.',
];
const LISTS = ['Got {"apiKeys": [\n  "test",\n  "§"\n]}', 'api_keys:\n  - first-of-the-two\n  - §\n'];

test.each([14, 32])('a generated value of %i characters is hidden however it follows its label', async (length) => {
  const forms = [...FIELDS, ...LISTS].filter((form) => length > 16 || !form.includes('Backup'));
  const { not, stored } = await withAnotherValue(forms.map((form) => [form, (label) => madeUp(label, length)]));
  expect([not('replayed'), stored]).toEqual([[], []]);
});

test("a variable's short secret is hidden in the same places", async () => {
  const password = (label) => (label.startsWith('auto') ? 'hunt3r' : 'ci-0nly');
  const rows = FIELDS.map((form) => [form, password]);
  const { not, stored } = await withAnotherValue(rows, (mode) => ({ DB_PASSWORD: password(mode) }));
  expect([not('replayed'), stored]).toEqual([[], []]);
});

test('what only resembles those places misses when it changes', async () => {
  const forms = [
    'API_KEY_ID=§',
    'SECRET_VERSION_FOR_WEBHOOK=§',
    'TOKEN_ADDRESS=§',
    'password_hash_v2: §',
    'secret-box.js: §',
    'Got {"keys":["§"]}',
    'Got {"apiKeys":[],"ids":["§"]}',
    'Got {"apiKeys":["test"],"ids":["§"]}',
    'API_KEY=\nBUILD=§\n',
    'Password:\n§ Fix the login',
    'fix the refresh token\n§\n',
    'token: request_id="§"',
    'digest: bytes = b"§"',
    'secret = load("§")',
    'secret := client.GetItem("§")',
    'redis-cli GET §',
    'The order is identified by §',
    'author=("ana","§")',
    '| API key id | § |',
    '| Key | § |',
    'fingerprint: 28:5B:§',
    'api_key = ""\n§',
    '<wsse:Nonce Type="urn:shop#Password">§</wsse:Nonce>',
  ];
  expect((await withAnotherValue(forms.map((form) => [form, madeUp]))).not('missed')).toEqual([]);
});

test('a short secret stays where it is only part of a value, or in no credential field', async () => {
  const box = await sandbox(echo);
  const proxy = await box.open('auto', { env: { DB_PASSWORD: 'admin' } });
  const text =
    'password: admin.old mailto:admin@shop.example password_hint=admin user%5Bname%5D=admin auth=("admin", x)';
  await ask(proxy, chat(`${text}\npassword:\nadmin: true\n| User | admin |`));
  await proxy.stop();
  expect(everythingIn(box.dir)).not.toContain('REDACTED');
});

test('a call is code, and a password with brackets is not', async () => {
  const calls = ['POSTGRES_PASSWORD=getPassword2FromVault()', 'DB_PASSWORD=read_secret_v2("db", 1);'].join('\n');
  const passwords = [`${madeUp('a', 13)}(x)`, 'Summer2024shop(!'];
  const box = await sandbox(echo);
  const proxy = await box.open('auto');
  await ask(proxy, chat([calls, ...passwords.map((each) => `DB_PASSWORD=${each}`)].join('\n')));
  await proxy.stop();
  expect(everythingIn(box.dir)).toContain(JSON.stringify(calls).slice(1, -1));
  for (const each of passwords) expect(everythingIn(box.dir)).not.toContain(each.slice(0, 12));
});

test("a variable's secret is hidden in a credential's field even if the model guessed it", async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('user: admin\npassword: admin')));
  await ask(await box.open('auto', { env: { ADMIN_PASSWORD: 'admin' } }), chat('Hi'));
  const { said } = await ask(await box.open('replay'), chat('Hi'));
  expect(said).toBe('user: admin\npassword: REDACTED__ADMIN_PASSWORD__');
});

test('a long text of labels and lists takes linear time', async () => {
  const proxy = await (await sandbox((_, response) => sendJson(response, {}))).open('auto');
  const pieces = ['api_keys=a1b2c3d4e5f6,', '"keys":["a1",', 'token:\n- ', 'password ', 'auth=(', '<key a="', 'key'];
  const began = performance.now();
  for (const piece of pieces) await ask(proxy, { text: piece.repeat(150_000 / piece.length) }, API);
  expect(performance.now() - began).toBeLessThan(10_000);
});
