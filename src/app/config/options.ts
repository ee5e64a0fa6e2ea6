import type { Mode } from '../../core/exchange.js';
import type { Rule } from '../../match/rules.js';
import type { Script } from '../../script/script.js';
import { STORE_HELP } from '../redis.js';

type LogLevel = 'silent' | 'error' | 'warn' | 'info' | 'debug';

/** Each is a flag, a `REPRISE_*` variable and a key in `reprise.config.json`. See docs/configuration.md. */
export interface Options {
  mode?: Mode;
  routeMode?: Record<string, Mode>;
  mcpMode?: Mode;
  mcpToken?: Record<string, string>;
  mcpReadOnly?: string[];
  script?: string | Script;
  dir?: string;
  store?: string;
  cassette?: string;
  upstream?: Record<string, string>;
  routes?: string[];
  keyless?: string[];
  skipHook?: boolean;
  intercept?: boolean;
  hosts?: string[];
  allowHost?: string[];
  requireCalls?: boolean;
  port?: number;
  host?: string;
  token?: string;
  allowOrigin?: string[];
  config?: string;
  root?: string;
  logLevel?: LogLevel;
  logFormat?: 'text' | 'json';
  report?: string[];
  judge?: string;
  maxLive?: number;
  shadow?: string;
  shadowRate?: number;
  shadowSeed?: number;
  shadowGate?: number;
  shadowMin?: number;
  shadowReport?: string;
  canary?: string;
  canaryRate?: number;
  maxAge?: string;
  refreshAccepted?: boolean;
  pace?: number;
  saveStatus?: number[];
  matchHeaders?: string[];
  redact?: string[];
  rules?: Rule[];
  shared?: string[];
  maxBodyMb?: number;
  maxDepth?: number;
  maxConcurrent?: number;
  embeddings?: string;
  threshold?: number;
}

export interface OptionSpec {
  /** The value's name in `--help`. A switch has none. */
  value?: string;
  help: string;
  /** Reads one occurrence of the flag, or the variable. The schema checks the result. */
  read?(text: string): unknown;
}

const number = (text: string): unknown => (text.trim() && !Number.isNaN(Number(text)) ? Number(text) : text);
const list = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);
const flag = (text: string): unknown =>
  ({ true: true, '1': true, false: false, '0': false })[text.toLowerCase()] ?? text;

function pairs(text: string): unknown {
  const entries = text
    .trim()
    .split(/[\s,]+(?=[\w-]+=)/)
    .map((pair) => /^([\w-]+)=(.*)$/s.exec(pair)?.slice(1));
  return entries.every((entry) => entry) ? Object.fromEntries(entries as string[][]) : text;
}

function json(text: string): unknown {
  try {
    return [JSON.parse(text)].flat();
  } catch {
    return text;
  }
}

export const OPTIONS: Record<keyof Options, OptionSpec> = {
  mode: { value: 'MODE', help: 'replay, auto, record or passthrough (default: replay in CI, else auto)' },
  routeMode: { value: 'ROUTE=MODE', help: 'a mode for one route, as in anthropic=record; repeatable', read: pairs },
  mcpMode: { value: 'MODE', help: 'a mode for all MCP servers; passthrough runs the tools live (default: --mode)' },
  mcpToken: {
    value: 'NAME=VARIABLE',
    help: "the variable that holds an HTTP MCP server's bearer token; repeatable",
    read: pairs,
  },
  mcpReadOnly: {
    value: 'NAME/TOOL',
    help: 'an MCP tool that changes nothing, so that its calls may come in any order; repeatable',
    read: list,
  },
  script: { value: 'FILE', help: 'scripted replies and faults, in JSON or YAML; makes replay the default mode' },
  dir: { value: 'FOLDER', help: 'where the cassettes are (default: cassettes)' },
  store: { value: 'URL', help: STORE_HELP },
  cassette: { value: 'NAME', help: 'the cassette to use unless the URL names one (default: default)' },
  upstream: {
    value: 'ROUTE=URL',
    help: "a route's real address; a new name makes a new route; repeatable",
    read: pairs,
  },
  routes: { value: 'LIST', help: 'set variables only for these routes, as in openai,anthropic', read: list },
  keyless: { value: 'LIST', help: 'routes that get no dummy key, as their clients log in another way', read: list },
  skipHook: { help: "do not hook the command's Node and Python processes; only set variables", read: flag },
  intercept: { help: 'also catch clients that have no base-URL setting; replay refuses other hosts', read: flag },
  hosts: { value: 'LIST', help: 'further hosts to record, or * for all', read: list },
  allowHost: {
    value: 'LIST',
    help: 'hosts that stay live and are not reported, as in example.com,*.example.org',
    read: list,
  },
  requireCalls: { help: 'fail if no request reached the proxy', read: flag },
  port: { value: 'N', help: 'the port to listen on (default: 4747 for serve, a free one for run)', read: number },
  host: { value: 'HOST', help: 'the address to listen on (default: 127.0.0.1)' },
  token: { value: 'TOKEN', help: 'what the control API asks for beyond loopback' },
  allowOrigin: {
    value: 'ORIGIN',
    help: 'a web page that may use the routes, as in http://localhost:5173; repeatable',
    read: list,
  },
  config: { value: 'FILE', help: 'the config file (default: reprise.config.json)' },
  root: { value: 'FOLDER', help: "the project's folder (default: the git root and the working folder)" },
  logLevel: { value: 'LEVEL', help: 'silent, error, warn, info or debug (default: info)' },
  logFormat: { value: 'FORMAT', help: 'text or json (default: text)' },
  report: {
    value: 'FILE',
    help: 'write the run to a .json, .xml (JUnit) or .md file; repeatable',
    read: (text) => [text],
  },
  judge: { value: 'ROUTE:MODEL', help: 'the model that scores answers by a rubric, as in openai:gpt-5-mini' },
  maxLive: { value: 'N', help: 'how many calls may go live', read: number },
  shadow: { value: '[ROUTE:]MODEL', help: 'mirror live generations to this model, and fail if it does worse' },
  shadowRate: { value: 'SHARE', help: 'the share of conversations to mirror, from 0 to 1 (default: 1)', read: number },
  shadowSeed: { value: 'N', help: 'chooses that sample (default: 0)', read: number },
  shadowGate: {
    value: 'SHARE',
    help: 'instead, pass from this share of conversations with only equal answers',
    read: number,
  },
  shadowMin: { value: 'N', help: 'the fewest conversations that can pass (default: 20)', read: number },
  shadowReport: { value: 'FILE', help: 'write the comparison to this file as JSON' },
  canary: { value: '[ROUTE:]MODEL', help: 'in passthrough, give some conversations to this model until it does worse' },
  canaryRate: { value: 'SHARE', help: 'its share of the conversations, from 0 to 1 (default: 0.05)', read: number },
  maxAge: { value: 'AGE', help: 'in auto, record again what is older, as in 30d or 12h' },
  refreshAccepted: { help: 'in auto, record again what was only accepted', read: flag },
  pace: { value: 'X', help: 'replay at X times the recorded timing (default: 0, at once)', read: number },
  saveStatus: {
    value: 'LIST',
    help: 'save replies with these error statuses too, as in 401,429',
    read: (text) => list(text).map(number),
  },
  matchHeaders: { value: 'LIST', help: 'further request headers that must match', read: list },
  redact: { value: 'REGEX', help: 'a further pattern for secrets; repeatable', read: (text) => [text] },
  rules: { value: 'JSON', help: 'a matching rule, as in {"ignorePath":"trace_id"}; repeatable', read: json },
  shared: {
    value: 'REGEX',
    help: "a test's requests that go to the shared cassette (default: model lists); repeatable",
    read: (text) => [text],
  },
  maxBodyMb: { value: 'N', help: 'the largest body, after decompression (default: 128)', read: number },
  maxDepth: { value: 'N', help: 'the deepest JSON nesting (default: 512)', read: number },
  maxConcurrent: { value: 'N', help: 'how many requests may be in flight (default: 10000)', read: number },
  embeddings: { value: 'ROUTE:MODEL', help: 'compare wording by meaning, as in openai:text-embedding-3-small' },
  threshold: { value: 'X', help: 'the cosine from which two texts mean the same (default: 0.85)', read: number },
};

export const flagOf = (key: string): string => `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
export const variableOf = (key: string): string => `REPRISE_${flagOf(key).slice(2).replaceAll('-', '_').toUpperCase()}`;
