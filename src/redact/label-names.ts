// What a label's name says about its value, in any spelling: `SHOP_TOKEN`, `stripeKey`, `x-api-key` or "API key".
import { isVendor } from './key-formats.js';

/** A `doubtful` name, such as `parcelKey`, may be a service's key or a record's id. Then the value's form decides. */
export type Meaning = 'secret' | 'doubtful' | 'other';

const anyOf = (...words: string[]): string => `(?:${words.join('|')})`;

// The patterns below are for a name in lower case, with `_` between its words.

/** The words that make a key or a token a credential. */
const GRANTS = anyOf(
  'api|app|application|secret|access|private|account|master|admin|root|auth|encryption|signing|subscription',
  'licen[cs]e|ws|consumer|sse_customer',
);
const SECRET = new RegExp(
  `${anyOf(
    'pass(?:word|wd|phrase|code)|secret|secret_?key_?base|client_key_data',
    `${GRANTS}_?(?:key|token)`,
    '(?:bearer|refresh|session|security|jwt|csrf|xsrf|bot|deploy|hook|login|reset|user|client|service)_?token',
    '(?:^|_)(?:id|new|my|invite|verification|personal)_token',
    '(?:^|_)(?:jwt|hmac|aes|client|server|service|deploy|webhook|write|sdk|developer)_key',
    '(?:^|_)(?:pat|pass|pwd?|credential|creds?|bearer)|._auth',
    '^x_.*session', // a header
  )}$`,
);
/** A bare `key` is an object's, a map's or a list item's more often than not. */
const KEY_OR_TOKEN = /(?:._key|token)$/;

/** What a business keeps records of. S3's `SSECustomerKey` encrypts. */
const RECORD = anyOf(
  '(?<!sse_|encryption_)customer|contact|employee|patient|product|cart|order|invoice|transaction|card',
  'meeting|booking|ticket|conversation',
);
const RECORD_TOKEN = new RegExp(`(?:^|_)${RECORD}_token$`);

/** Places in a list, keys of things, and what is public. In Kubernetes and Helm, some fields name a secret. */
const NO_SECRET = new RegExp(
  `(?:^|_)${anyOf(
    `${anyOf(
      'page|paging|pagination|next|prev|previous|continuation|continue|cursor|start|starting|end|last|after|before',
      'forward|backward|offset|scroll|marker|resume|sync|delta|skip|evaluated|sequence|change|lock|version|etag',
      'idempoten(?:cy|ce|t)|request|dedupe?|deduplication|correlation|trace|tracking|public|pub|publishable|site',
    )}_?(?:token|key)`,
    '(?:progress|cancell?ation|cancel|task|purchase|attribution|context|query|[be]os|pad|unk|stop)_?token',
    '(?:from|to|buy|sell|base|quote)_token', // the sides of a trade
    `${anyOf(
      'primary|foreign|unique|composite|natural|surrogate|partition|sort|hash|range|row|shard|index|lookup|group',
      'cache|object|s3|bucket|blob|storage|file|path|map|dict|redis|state|query|routing|gpg|host|websocket|ref',
      'project|issue|space|item|node|record|entity|document|doc|message|event|task|job|run|thread|parent',
      'resource|asset|component|field|column|flag|feature|model|translation|i18n|dedup|schema|idx|hot',
      RECORD,
    )}_key`,
    '(?:pull|existing|tls)_?secret',
  )}$`,
);
/** Which of several keys it is, or how it is written. */
const QUALIFIER = /(?:_?\d|_(?:dev|test|staging|live|prod|production|value|str|string|hex|b64|base64))$/;
const PLURAL = /(?<=key|token|secret|password|credential)s(?=_|$)/g;

/** A name that goes on after its noun, as `api_key_openai` does. */
const GOES_ON = /^(.*(?:key|token|secret|password|passwd|pwd?))_([a-z\d]+(?:_[a-z\d]+){0,2})$/;
/** After the noun, these make it something about the secret, as in `api_key_id`. */
const ATTRIBUTE = new RegExp(
  `(?:^|_)${anyOf(
    'id|uuid|guid|sid|uid|name|alias|label|title|ref|reference|arn|ur[il]|link|endpoint|host|path|file|dir|key',
    'hash|hashed|digest|sha\\d*|md5|checksum|fingerprint|thumbprint|salt|etag|commit|version|revision|prefix|suffix',
    'type|kind|format|mode|method|algorithm|policy|scope|header|field|param|hint|prompt|message|error|status|pattern',
    'user|username|email|owner|by|issuer|audience|client|account|project|tenant|role|provider|manager|store|request',
    'at|date|time|expiry|expires|address|addr|contract|mint|program|pair|pool|symbol|in|out|public|pub|model|count',
  )}s?(?:_|$)`,
);

const normalised = (spelled: string): string =>
  spelled
    .replace(/\]$/, '')
    .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[-. []/g, '_')
    .toLowerCase()
    .replace(QUALIFIER, '')
    .replace(PLURAL, '');

function meaningOfEnd(name: string, isSetting: boolean): Meaning {
  if (NO_SECRET.test(name)) return 'other';
  if (SECRET.test(name)) return 'secret';
  if (!KEY_OR_TOKEN.test(name)) return 'other';
  return isSetting || isVendor(name.replace(/_?(?:key|token)$/, '')) ? 'secret' : 'doubtful';
}

function meaningOfStart(name: string, isSetting: boolean): Meaning {
  const [, head = '', rest = ''] = GOES_ON.exec(name) ?? [];
  if (!head || NO_SECRET.test(head)) return 'other';
  const isFor = rest.startsWith('for_');
  if (isVendor(rest.replace(/^for_/, ''))) return 'secret';
  if (!isFor && ATTRIBUTE.test(rest)) return 'other';
  if (!SECRET.test(head)) return isSetting || isFor ? meaningOfEnd(head, isSetting) : 'other';
  return isSetting || isFor || /^(?:confirm|repeat|again)/.test(rest) ? 'secret' : 'doubtful';
}

export function meaningOf(spelled: string): Meaning {
  if (!/key|token|secret|pass|pw|pat(?!h)|cred|auth|bearer|session/i.test(spelled)) return 'other';
  // A variable, and a test runner's verdict.
  if (spelled === 'KEY' || spelled === 'PASS') return spelled === 'KEY' ? 'secret' : 'other';
  const name = normalised(spelled);
  // Variables and headers configure a client, and rarely hold a record's id. Nor does a `token` of no stated kind.
  const isSetting = /^[A-Z\d_-]+$|^[Xx]-|(?:^-*|[ .[])[Tt]oken\]?$/.test(spelled);
  const meaning = meaningOfEnd(name, isSetting);
  // After a dot comes a file's extension or an object's member, as in `secret-box.js`.
  return meaning !== 'other' || /\.[a-z]+$/.test(spelled) ? meaning : meaningOfStart(name, isSetting);
}

export const isSecretField = (spelled: string): boolean => meaningOf(spelled) !== 'other';

/** Many services hand out UUIDs as tokens, so behind `…Token` only a record's is taken for an id. */
export function takesUuidAsId(spelled: string): boolean {
  const name = normalised(spelled);
  return !name.endsWith('token') || RECORD_TOKEN.test(name);
}
