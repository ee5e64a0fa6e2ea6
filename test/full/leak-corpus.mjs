// Made-up leaks, generated from a seed so that the repository holds none.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import RandExp from 'randexp';
import { parse } from 'smol-toml';
import { SECRETS } from '../redact/tool-output.mjs';

export const GITLEAKS = fileURLToPath(new URL('../../.tools/gitleaks/gitleaks', import.meta.url));

/** The rules that the installed gitleaks was built with, from Go's module cache. */
function installedRules() {
  const go = (...words) => execFileSync('go', words, { encoding: 'utf8' });
  const [, module, version] = /\bmod\s+(\S+)\s+(\S+)/.exec(go('version', '-m', GITLEAKS));
  const { Dir } = JSON.parse(go('mod', 'download', '-json', `${module}@${version}`));
  return parse(readFileSync(`${Dir}/config/gitleaks.toml`, 'utf8')).rules;
}

/** The forms below make these in their real surroundings. */
const GENERAL =
  /^(?:generic-api-key|curl-auth-.*|private-key|gitlab-session-cookie|facebook-access-token|slack-webhook-url)$|short-lived$/;
/** Ids and public keys are content. */
const NO_SECRET = /(?:client|access|api)-id$|-pub(?:lic)?-/;
const RULES = installedRules().filter(({ id, path }) => !path && !GENERAL.test(id) && !NO_SECRET.test(id));

/** In a rule for a labelled key, the part between the label and the value. */
const ASSIGNS = /\(\?:=\|>\|.*?\{0,5\}/;
/** What a rule wants before or after a key. The forms supply that. */
const BOUNDS = /\(\?:\^\|\[[^\]]+\]\)|\(\?:(?:\$\|)?\[[^\]]+\](?:\|(?:\\\\\[nr\]|\$|\\[bz]))*\)(?=$|\|)/g;

/** A text that a pattern in Go's syntax matches. `below(n)` draws a number. */
function sampleOf(pattern, below) {
  const source = pattern
    .replace(BOUNDS, '')
    .replaceAll('(?i:[a-z]', '(?:[A-Za-z]')
    .replaceAll('(?i)', '')
    .replace(/\(\?(?:-?i:|P<\w+>)/g, '(?:')
    .replaceAll('[[:alnum:]]', '[A-Za-z0-9]')
    // Unescaped in some rules, and a real key has a dot there.
    .replace(/(?<=xoxe|gems|enterprise|contribsys)\./g, '\\.')
    // In base64's classes, and no real key has one.
    .replaceAll('\\/\\\\', '');
  const sampler = new RandExp(source);
  sampler.max = 12;
  sampler.randInt = (least, most) => least + below(most - least + 1);
  // The rules' classes allow base64's padding at the start too.
  return sampler.gen().replace(/^=/, 'a');
}

/** The rules for Slack and Stripe also allow shorter keys, which Reprise finds only behind a label. */
const SHORTEST_UNLABELLED = 20;
const UNLABELLED = ['Rejected @ today', 'const client = new Client("@");', '{"data":["@"]}', 'first line\n@\n'];
const LABELLED = [
  'NAME = "@"',
  'export NAME=@',
  '  NAME: @\n',
  '{"NAME": "@"}',
  "NAME := '@'",
  "['NAME' => '@']",
  'cli --NAME=@ --force',
  '<NAME>@</NAME>',
];
const NAMES = [
  ...['token', 'secret', 'password', 'passwd', 'credential', 'creds', 'apikey', 'API_KEY', 'access_key', 'shop_auth'],
  ...['shop_token', 'shopToken', 'SHOP_TOKEN', 'shopKey', 'shop.key', 'shop-secret', 'authToken', 'secret_value'],
];
const VALUES = [
  '[A-Za-z0-9]{32}',
  '[a-f0-9]{40}',
  '[A-Za-z0-9]{20}',
  '[A-Za-z0-9][A-Za-z0-9+/]{42}=',
  '[a-f0-9]{8}-[a-f0-9]{4}-4[a-f0-9]{3}-a[a-f0-9]{3}-[a-f0-9]{12}',
];
/** A UUID behind a key of no known kind cannot be told from a record's id, and is content. */
const RECORD_ID = /shop(?:Key|\.key)\W+[a-f0-9]{8}-/;
const COMMANDS = ["curl -H 'X-Api-Key: @' /v1", 'curl -H "Authorization: Token @" /v1', 'curl -u ana:@ /v1'];

/** Texts that each hold one secret. */
export function leakCorpus(seed) {
  let drawn = 0;
  const below = (count) => createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() % count;
  const leak = (form, pattern, name) => form.replaceAll('NAME', name).replace('@', () => sampleOf(pattern, below));
  const vendorOf = (id) => id.split('-')[0];
  return [
    ...RULES.filter(({ regex }) => !ASSIGNS.test(regex)).flatMap(({ regex }) =>
      UNLABELLED.flatMap((form) => {
        const key = sampleOf(regex, below);
        return key.length < SHORTEST_UNLABELLED ? [] : form.replace('@', () => key);
      }),
    ),
    ...RULES.filter(({ regex }) => ASSIGNS.test(regex)).flatMap(({ id, regex }) =>
      LABELLED.slice(0, 4).map((form) =>
        leak(form, regex.split(ASSIGNS)[1], `${vendorOf(id)}_${['token', 'api_key', 'secret'][below(3)]}`),
      ),
    ),
    ...NAMES.flatMap((name) => LABELLED.map((form) => leak(form, VALUES[below(VALUES.length)], name))).filter(
      (text) => !RECORD_ID.test(text),
    ),
    ...COMMANDS.flatMap((form) => VALUES.map((value) => leak(form, value))),
    ...SECRETS.map(({ name, around, form }) => around(form(`${seed} ${name}`))),
  ];
}
