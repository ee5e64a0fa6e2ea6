import { messageOf, RepriseError } from '../core/error.js';
import { schemaFault } from '../core/validate.js';
import { FAULTS, type Fault, type FaultType } from './faults.js';
import { serverMistake } from './mcp-mistakes.js';
import type { ScriptedServer } from './mcp-server.js';
import { unappliedParts } from './mcp-server.js';
import { scriptPattern } from './pattern.js';
import type { ScriptedReply } from './scripted-reply.js';

/** All must hold. Texts are regular expressions, but for `route`, `tools` and `state`. */
export interface RuleConditions {
  user?: string;
  toolResult?: string;
  /** The name of a tool whose result is in the newest message. */
  tool?: string;
  system?: string;
  model?: string;
  path?: string;
  route?: string;
  /** Names of tools that the request offers. */
  tools?: string | string[];
  turn?: number | { min?: number; max?: number };
  state?: string;
}

export interface ScriptRule {
  name?: string;
  when?: RuleConditions;
  reply?: string | ScriptedReply;
  /** One for each time that the rule applies. After the last it no longer does, unless it is to `loop`. */
  replies?: (string | ScriptedReply)[];
  loop?: boolean;
  embeddings?: true | { dimensions?: number };
  fault?: FaultType | Fault;
  times?: number;
  probability?: number;
  setState?: string;
}

export interface Limits {
  requestsPerMinute?: number;
  requestsPerSecond?: number;
  concurrency?: number;
}

/** See docs/scripts.md. */
export interface Script {
  rules?: ScriptRule[];
  /** The state to begin in. Default: `start`. */
  state?: string;
  seed?: number;
  limits?: Limits;
  /** By name. See docs/scripted-mcp.md. */
  mcp?: Record<string, ScriptedServer>;
}

export const PATTERNS = ['user', 'toolResult', 'tool', 'system', 'model', 'path'] as const;

export interface CheckedRule extends Omit<ScriptRule, 'when' | 'reply' | 'replies' | 'fault'> {
  when: RuleConditions;
  patterns: [(typeof PATTERNS)[number], RegExp][];
  replies: ScriptedReply[];
  fault?: Fault;
  /** How many times it can apply in one take. */
  most: number;
  hasApplied: boolean;
}

function checkedRule(
  rule: ScriptRule,
  states: Set<string>,
  refuse: (place: string, why: string) => never,
): CheckedRule {
  const { when = {}, reply, replies, fault: given, times = Number.POSITIVE_INFINITY, ...rest } = rule;
  const answers = [reply, replies, rest.embeddings].filter((each) => each !== undefined).length;
  if (answers > 1) refuse('', 'may have only one of reply, replies and embeddings');
  if (!answers && !given) refuse('', 'must have one of reply, replies, embeddings and fault');
  if (when.state !== undefined && !states.has(when.state))
    refuse('.when.state', `must be a state that the script can be in: ${[...states].join(', ')}`);
  const fault = typeof given === 'string' ? { type: given } : given;
  const options: readonly string[] = fault ? FAULTS[fault.type].options : [];
  for (const key of Object.keys(fault ?? {})) {
    if (key !== 'type' && !options.includes(key))
      refuse(`.fault.${key}`, `does not apply to ${fault?.type} (allowed: ${options.join(', ') || 'nothing'})`);
  }
  const patterns = PATTERNS.flatMap((key): CheckedRule['patterns'] => {
    const source = when[key];
    try {
      return source === undefined ? [] : [[key, scriptPattern(source)]];
    } catch (error) {
      return refuse(`.when.${key}`, `must be a regular expression (${messageOf(error)})`);
    }
  });
  const all = (replies ?? (reply === undefined ? [] : [reply])).map((each) =>
    typeof each === 'string' ? { text: each } : each,
  );
  const most = replies && !rest.loop ? Math.min(times, replies.length) : times;
  return { ...rest, when, patterns, replies: all, fault, most, hasApplied: false };
}

/** A script that has been checked. Several takes may share it. */
export class CheckedScript {
  readonly data: Script;
  readonly rules: CheckedRule[];
  readonly firstState: string;
  /** The parts under `mcp` that have applied in some take, as in `files.tools.read`. */
  readonly appliedParts = new Set<string>();

  /** `name` says where it came from, as in "the script fakes.yaml". */
  constructor(
    data: unknown,
    readonly name: string,
    code: 'bad_config' | 'bad_request' = 'bad_config',
  ) {
    const refuse = (fault: string): never => {
      throw new RepriseError(code, `In ${name}, ${fault}.`);
    };
    const fault = schemaFault('script', data);
    if (fault) refuse(fault);
    this.data = data as Script;
    for (const [server, each] of Object.entries(this.data.mcp ?? {})) {
      const mistake = serverMistake(server, each);
      if (mistake) refuse(mistake);
    }
    const { rules = [], state = 'start' } = this.data;
    const states = new Set([state, ...rules.flatMap(({ setState }) => setState ?? [])]);
    this.firstState = state;
    this.rules = rules.map((rule, index) =>
      checkedRule(rule, states, (place, why) => refuse(`rules[${index}]${place} ${why}`)),
    );
  }

  hasServer(name: string): boolean {
    return Object.hasOwn(this.data.mcp ?? {}, name);
  }

  /** A line for each rule that has applied in no take. */
  unapplied(): string[] {
    const rules = this.rules.flatMap(({ name, when, hasApplied }, index) =>
      hasApplied ? [] : `In ${this.name}, rules[${index}] never applied: ${name ?? `when ${JSON.stringify(when)}`}`,
    );
    return [...rules, ...unappliedParts(this.data.mcp ?? {}, this.name, this.appliedParts)];
  }
}
