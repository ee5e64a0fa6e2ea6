import type { Environment } from '../../core/exchange.js';
import { shellWords } from '../../core/text.js';
import { flagOf, OPTIONS, variableOf } from '../config/options.js';

/** How Reprise was started. */
export interface Invocation {
  env: Environment;
  /** As the user typed them. */
  flags: string[];
  /** Absent for `serve`. */
  command?: string[];
}

type Redact = (text: string) => string;

/** Options that would keep it from recording, or overwrite the failed run's reports. */
const DROPPED = ['mode', 'routeMode', 'report'];
/** These take no value, and `run` does not know them. */
const DROPPED_WORDS = ['--', '--yes', '--dry-run'];

/** Stands for a secret. The shell refuses to run the command if the variable is not set. */
const referenceTo = (variable: string): string => `"\${${variable}:?}"`;

/** Options that came from variables, which the shell that gets the command may not have. */
function assignments(env: Environment, redact: Redact): string[] {
  return Object.keys(OPTIONS).flatMap((key) => {
    const variable = variableOf(key);
    const value = env[variable];
    if (!value || DROPPED.includes(key)) return [];
    const hasSecret = key === 'token' || /\/\/[^/]*@/.test(value) || redact(value) !== value;
    return `${variable}=${hasSecret ? referenceTo(variable) : shellWords([value])}`;
  });
}

function keptFlags(flags: string[], redact: Redact): string[] {
  const dropped = DROPPED.map(flagOf);
  return flags.flatMap((word, index) => {
    const [before = '', [name = '']] = [flags[index - 1], word.split('=')];
    if (DROPPED_WORDS.includes(word) || dropped.includes(name) || [...dropped, '--token'].includes(before)) return [];
    return name === '--token' ? [name, referenceTo(variableOf('token'))] : shellWords([redact(word)]);
  });
}

/** The same invocation in `auto` mode, whole, for a POSIX shell. */
export function recordCommand({ env, flags, command }: Invocation, redact: Redact): string {
  const start = [...assignments(env, redact), 'reprise', command ? 'run' : 'serve', '--mode auto'];
  const end = command ? ['--', shellWords(command.map(redact))] : [];
  return [...start, ...keptFlags(flags, redact), ...end].join(' ');
}
