const SECRET_NAME =
  /(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|CONNECTION_STRING)(?:S|_|$)|(?:^|_)(?:PAT|PASS|AUTH|COOKIE)(?:_|$)|_PWD$/i;
const NAMES_SOMETHING_ELSE =
  /_(?:FILE|PATH|DIR|SOCK|URL|URI|ENDPOINT|HOST|DOMAIN|NAME|TYPE|METHOD|MODE|PROVIDER|HEADER|PREFIX)$|PUBLIC_KEY|(?:^|_)(?:PARTITION|SORT|CACHE|IDEMPOTENCY)_KEY$/i;
/** These mostly name a thing, but Vault's `SECRET_ID` is a secret. */
const MAY_NAME_A_THING =
  /_(?:ID|ARN|ALIAS|USER|USERNAME|EMAIL|ISSUER|AUDIENCE|SCOPES?|REGION|BUCKET|MODEL|ENCODING|ALGORITHM|VERSION|SUBJECT)$|(?:^|_)(?:PROJECT|ISSUE|SPACE|OBJECT|PRIMARY|ROUTING)_KEY$|^GIT_CONFIG_KEY_/i;

export const isSecretVariable = (name: string): boolean => SECRET_NAME.test(name) && !NAMES_SOMETHING_ELSE.test(name);

export const mayNameAThing = (name: string): boolean => MAY_NAME_A_THING.test(name);

/** In any spelling. A bare `key` or `token` is not among them: it may be an object's, a page's or a coin's. */
const SECRET_FIELD = new RegExp(
  `(?:${[
    'pass(?:word|wd|phrase)|secret|secret.?key.?base|client-key-data|tls\\.key',
    '(?:api|secret|access|private|account|master|admin|encryption|signing|subscription).?key',
    '(?:api|auth|access|refresh|session|security|bearer|private|bot|(?<![a-z])id).?token',
  ].join('|')})$`,
  'i',
);
const VARIABLE = /[A-Z\d]_(?:KEY|TOKEN|PAT|PASS|PWD)$/;
/** Places in a list, keys of rows and requests, and what is public. */
const OPEN_VARIABLE = new RegExp(
  `(?:${[
    'PAGE|PAGINATION|NEXT|CONTINUATION|CURSOR|STARTING|RESUME|SYNC|DELTA|SKIP|EVALUATED',
    'IDEMPOTENCY|CLIENT_REQUEST|DEDUPE?|DEDUPLICATION|FOREIGN|(?<![A-Z])(?:ROW|RANGE|LOCK|SHARD|CHANGE)',
    'PUBLISHABLE|PUB|SITE|GPG|S3',
  ].join('|')})_[A-Z]+$`,
);
/** In Kubernetes and Helm, these hold the name of a secret. */
const NAMES_A_SECRET = /(?:pull|existing|tls).?secret$/i;

/** Which of several keys a variable holds. */
const WHICH = /_(?:\d|DEV|TEST|STAGING|LIVE|PROD|PRODUCTION)$/;

/** For a name in a text, where there are far more names than in an environment. */
export function isSecretField(spelled: string): boolean {
  const name = spelled.replace(WHICH, '');
  return (
    (SECRET_FIELD.test(name) && !NAMES_A_SECRET.test(name)) ||
    (VARIABLE.test(name) && isSecretVariable(name) && !mayNameAThing(name) && !OPEN_VARIABLE.test(name))
  );
}
