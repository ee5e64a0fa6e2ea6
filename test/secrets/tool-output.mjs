// What an agent's tools print. Each row of SECRETS is [name, text around a secret, the secret's form].
import { createHash } from 'node:crypto';
import { madeUp } from '../support/secrets.mjs';

const hex = (label) => createHash('md5').update(label).digest('hex');
const base64 = (length) => (label) => createHash('shake256', { outputLength: length }).update(label).digest('base64');
const sized = (length) => (label) => madeUp(label, length);
const login = (label) => btoa(`ana:${madeUp(label, 16)}`);
const typed = (label) => `Summer${madeUp(label, 6)}!&shop`;
const pem = (key, kind = 'PRIVATE KEY') => [
  `-----BEGIN ${kind}-----`,
  ...key.match(/.{1,64}/g),
  `-----END ${kind}-----`,
];
const prefixed = (prefix, form = madeUp) => [prefix, (s) => `Rejected ${prefix}${s}.`, form];

export const SECRETS = [
  ["another project's .env", (s) => `PORT=3000\nSHOP_API_KEY=${s}\nDEBUG=1`, hex],
  ['a quoted variable', (s) => `declare -x DEPLOY_HOOK_TOKEN="${s}"`],
  ['a typed password', (s) => `DB_PASS=1\nDB_PASSWORD=${s}\n`, typed],
  ['docker inspect', (s) => JSON.stringify({ Env: ['A=1', `JWT_SECRET=${s}`] }), base64(32)],
  ['JSON of a file', (s) => JSON.stringify({ stdout: `A=1\nSHOP_KEY=${s}\nB=2` })],
  ['Compose', (s) => `environment:\n  POSTGRES_PASSWORD: ${s}\n`, sized(16)],
  ['a pod', (s) => `env:\n- name: SHOP_TOKEN\n  value: ${s}\n`],
  ['.npmrc', (s) => `//registry.example/:_authToken=${s}\n`],
  ['an old .npmrc', (s) => `_auth = ${s}\n`, login],
  ['.netrc', (s) => `machine git.example login ana password ${s}\n`, sized(20)],
  ['settings.xml', (s) => `<username>ana</username><password>${s}</password>`, sized(16)],
  ["Docker's config", (s) => JSON.stringify({ auths: { 'registry.example': { auth: s } } }, null, 2), login],
  ['AWS credentials', (s) => `[default]\naws_secret_access_key = ${s}\n`, base64(30)],
  ['aws sts', (s) => JSON.stringify({ Credentials: { SessionToken: s } }, null, 4), base64(600)],
  ['JSON in JSON', (s) => JSON.stringify({ body: JSON.stringify({ client_secret: s }) })],
  ["kubeconfig's token", (s) => `users:\n- name: ana\n  user:\n    token: ${s}\n`],
  ["kubeconfig's key", (s) => `    client-key-data: ${s}\n`, base64(1200)],
  ['a storage account', (s) => `AccountName=shop;AccountKey=${s};EndpointSuffix=example`, base64(64)],
  ['ADO.NET', (s) => `Server=db;User Id=sa;Password=${s};Encrypt=true`, typed],
  ['libpq', (s) => `host=db user=ana password=${s} dbname=shop`, sized(14)],
  ['a stack trace', (s) => `  File "a.py", line 3\n    Client(api_key='${s}')\nAuthError`, hex],
  ['a logged object', (s) => `headers: { 'x-api-key': '${s}' }`],
  ["a provider's error", (s) => `401 Incorrect API key provided: ${s}. Check it.`, sized(32)],
  ['an option', (s) => `deploy --api-key ${s} --force`],
  ['curl -v', (s) => `> GET / HTTP/2\r\n> x-api-key: ${s}\r\n`],
  ['curl -u', (s) => `curl -s -u ana:${s} http://shop.example`, sized(24)],
  ['a lower-case scheme', (s) => `> authorization: bearer ${s}\r\n`],
  ['another scheme', (s) => `> Authorization: token ${s}\r\n`, hex],
  ['a session cookie', (s) => `< set-cookie: sessionid=${s}; Path=/`, sized(32)],
  ['git remote -v', (s) => `origin\thttps://${s}@git.example/shop.git (fetch)`],
  ['a password with @ and $', (s) => `postgres://ana:${s}@db/shop`, (label) => `p@s$${madeUp(label, 14)}`],
  ['a service account', (s) => JSON.stringify({ private_key: pem(s).join('\n') }), base64(200)],
  [
    'a key with line numbers',
    (s) =>
      pem(s)
        .map((line, index) => `  ${index + 1}→${line}`)
        .join('\n'),
    base64(200),
  ],
  ['a key in a diff', (s) => `-${pem(s, 'RSA PRIVATE KEY').join('\n-')}`, base64(200)],
  ['a key in source code', (s) => `"${pem(s).join('\\n" +\n  "')}"`, base64(200)],
  ['the head of a key', (s) => pem(s, 'OPENSSH PRIVATE KEY').slice(0, -1).join('\n'), base64(192)],
  ['a PGP key', (s) => pem(s, 'PGP PRIVATE KEY BLOCK').join('\n'), base64(200)],
  ['a Discord hook', (s) => `https://discord.com/api/webhooks/123456789012345678/${s}`, sized(68)],
  ['a Telegram bot', (s) => `GET /bot1234567890:AA${s}/getMe`, sized(33)],
  ...['whsec_', 'xapp-1-', 'glrt-', 'hvs.', 'lin_api_', 'ntn_', 'sb_secret_', 'dckr_pat_'].map((each) =>
    prefixed(each),
  ),
  ...['sk-lf-', 'shpat_', 'dapi'].map((each) => prefixed(each, hex)),
  prefixed('SG.', (label) => `${madeUp(label, 22)}.${madeUp(`${label}.`, 43)}`),
].map(([name, around, form = madeUp]) => ({ name, around, form }));

export const ORDINARY = [
  'GET /objects?key=quarterly_report_2024_final.pdf',
  `GET /price?token=0x${hex('a')}12345678`,
  'GET /abi?signature=transferFromUint256',
  'GET /payments?authorization=pending-review-2024',
  'http://localhost:8080?from=2024-01-01&email=ana@shop.example',
  'git checkout sk-admin-dashboard-redesign-2024',
  'import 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',
  'region ASIAPACIFICSOUTHEAST',
  'Authorization: Bearer YOUR_OAUTH2_ACCESS_TOKEN',
  'It starts with -----BEGIN PRIVATE KEY----- and goes on for about 26 lines of base64 text',
  'const apiKey = process.env.OAUTH2_SERVICE_API_KEY;',
  'password = bcrypt.hashSync(input2, 10)',
  'connect(password=settings.db2_password)',
  'DB_PASSWORD=$POSTGRES16_PASSWORD',
  'password: "TestPassword123"',
  'client_secret: shop-oauth2-client-secret-v2',
  'secret: projects/123456789012/secrets/db/versions/3',
  'arn:aws:secretsmanager:us-west-2:123456789012:secret:db-Xq3kZ9-a1B2c3',
  'def sign(self, private_key: ed25519.Ed25519PrivateKey)',
  'SIGNED = ("authorization", "x-amz-content-sha256")',
  'private_key: /home/ana/.ssh/id_ed25519',
  'SHOP_API_KEY=xxxxxxxxxxxxxxxxxxxxxxxx',
  `USDC_TOKEN=0x${hex('a')}12345678`,
  `CACHE_KEY=${hex('a')} NEXT_PAGE_TOKEN=${madeUp('a')} STRIPE_PUBLISHABLE_KEY=${madeUp('b')}`,
  JSON.stringify({ key: hex('a'), token: madeUp('a'), nextPageToken: madeUp('b'), private_key_id: hex('b') }),
  `commit ${hex('a')}\nintegrity: sha512-${base64(64)('a')}\ncertificate-authority-data: ${base64(300)('a')}`,
  ...['PAGINATION_TOKEN', 'CURSOR_TOKEN', 'IDEMPOTENCY_TOKEN', 'ROW_KEY', 'SSH_PUB_KEY'].map(
    (name) => `${name}=${madeUp(name)}`,
  ),
  'def decrypt(private_key: x25519.X25519PrivateKey)',
  'user, password = HTTPPasswordMgr.find(realm)',
  'const signingKey = sha256HmacKeyBase64;',
  'run(DB_PASSWORD=config.db2Password, DB2_PASSWORD=os.environ[1] )',
  'DB_PASSWORD=/run/secrets/db1',
  'private_key: certs/k8s/tls-rsa2048.pem',
  'imagePullSecret: regcred-7f9c8d6b5-x2k4p',
  '"lastChangedPassword": "2024-01-01T10:00:00Z"',
  `"@shop/secret": "0.0.0-20240101-${hex('a').slice(0, 12)}"`,
  `check-password: sha512-${base64(64)('b')}`,
  `"paymentAuthorization": "${madeUp('c')}"`,
  `Cookie: sidebar_state=${madeUp('d')}; author_id=${madeUp('e')}`,
  `docker run -u 1000:1000 registry.example/shop@sha256:${hex('a')}${hex('b')}`,
];

export const ORDINARY_VARIABLES = {
  GIT_CONFIG_KEY_0: 'safe.directory',
  SONAR_PROJECT_KEY: 'acme-shop-frontend',
  S3_OBJECT_KEY: 'reports/2024/summary.csv',
  DB_SECRET_ID: 'production/orders',
  KMS_KEY_ALIAS: 'alias/shop-orders',
  BASIC_AUTH_USERNAME: 'administrator',
  AUTH_EMAIL: 'ana@shop.example',
  AUTH_ISSUER: 'https://login.shop.example',
  TOKEN_COUNT_MODEL: 'claude-sonnet-4-5',
  PASSWORD_RESET_SUBJECT: 'Reset your password',
  GOOGLE_APPLICATION_CREDENTIALS: './keys/service-account.json',
  SSH_KEY: '~/.ssh/id_ed25519',
};
