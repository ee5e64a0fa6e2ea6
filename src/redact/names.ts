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

const anyOf = (...words: string[]): string => `(?:${words.join('|')})`;

/** These and the next two are for a name in lower case, with `_` between its words. */
const SECRET_NOUN = new RegExp(
  `${anyOf(
    'pass(?:word|wd|phrase|code)|secret|token|secret_?key_?base|client_key_data',
    '(?:api|app|secret|access|private|account|master|admin|auth|encryption|signing|subscription|licen[cs]e|ws)key',
    // A bare `key` is an object's, a map's or a list item's more often than not.
    '._key|(?:^|_)(?:pat|pass|pwd|credentials?|creds|bearer)|._auth',
  )}$`,
);
/** Places in a list, keys of things, and what is public. In Kubernetes and Helm, some fields name a secret. */
const NO_SECRET = new RegExp(
  `(?:^|_)${anyOf(
    `${anyOf(
      'page|paging|pagination|next|prev|previous|continuation|continue|cursor|start|starting|end|last|after|before',
      'forward|backward|offset|scroll|marker|resume|sync|delta|skip|evaluated|sequence|change|lock|version|etag',
      'idempoten(?:cy|ce|t)|request|dedupe?|deduplication|correlation|trace|tracking|public|pub|publishable|site',
    )}_?(?:token|key)`,
    '(?:progress|cancell?ation|cancel|task|purchase|attribution|context|query|[be]os|pad|unk|stop)_?token',
    `${anyOf(
      'primary|foreign|unique|composite|natural|surrogate|partition|sort|hash|range|row|shard|index|lookup|group',
      'cache|object|s3|bucket|blob|storage|file|path|map|dict|redis|state|query|routing|gpg|host|websocket|ref',
      'project|issue|space|item|node|record|entity|document|doc|message|event|task|job|run|thread|parent|product',
      'order|resource|asset|component|field|column|flag|feature|model|translation|i18n|dedup|schema|idx|hot',
    )}_key`,
    '(?:pull|existing|tls)_?secret',
  )}$`,
);
/** Which of several keys it is, or how it is written. */
const QUALIFIER = /(?:_?\d|_(?:dev|test|staging|live|prod|production|value|str|string|hex|b64|base64))$/;

/** For a name in a text, in any spelling: `SHOP_TOKEN`, `stripeKey`, `x-api-key` or "API key". */
export function isSecretField(spelled: string): boolean {
  if (!/key|token|secret|pass|pwd|pat|cred|auth|bearer/i.test(spelled)) return false;
  // A variable, and a test runner's verdict.
  if (spelled === 'KEY' || spelled === 'PASS') return spelled === 'KEY';
  const name = spelled
    .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[-. ]/g, '_')
    .toLowerCase()
    .replace(QUALIFIER, '');
  return SECRET_NOUN.test(name) && !NO_SECRET.test(name);
}
