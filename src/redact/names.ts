// What the name of a variable says about its value.
const SECRET_NAME =
  /(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|CONNECTION_STRING)(?:S|_|$)|(?:^|_)(?:PAT|PASS|AUTH|COOKIE)(?:_|$)|_PWD$/i;
const NAMES_SOMETHING_ELSE =
  /_(?:FILE|PATH|DIR|SOCK|URL|URI|ENDPOINT|HOST|DOMAIN|NAME|TYPE|METHOD|MODE|PROVIDER|HEADER|PREFIX)$|PUBLIC_KEY|(?:^|_)(?:PARTITION|SORT|CACHE|IDEMPOTENCY)_KEY$/i;
/** These mostly name a thing, but Vault's `SECRET_ID` is a secret. */
const MAY_NAME_A_THING =
  /_(?:ID|ARN|ALIAS|USER|USERNAME|EMAIL|ISSUER|AUDIENCE|SCOPES?|REGION|BUCKET|MODEL|ENCODING|ALGORITHM|VERSION|SUBJECT)$|(?:^|_)(?:PROJECT|ISSUE|SPACE|OBJECT|PRIMARY|ROUTING)_KEY$|^GIT_CONFIG_KEY_/i;

export const isSecretVariable = (name: string): boolean => SECRET_NAME.test(name) && !NAMES_SOMETHING_ELSE.test(name);

export const mayNameAThing = (name: string): boolean => MAY_NAME_A_THING.test(name);

/** Such a variable is a secret however its value reads. */
export const isSurelySecret = (name: string): boolean =>
  /(?:PASS(?:WORD|WD|PHRASE)|SECRET|TOKEN|(?:^|_)PASS|_PWD)$/i.test(name);
