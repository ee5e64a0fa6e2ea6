import { type Command, Option } from 'commander';
import { isObject } from '../../core/json.js';
import { flagOf, OPTIONS, type Options } from '../config/options.js';
import { type Config, resolveConfig } from '../config/resolve.js';

type OptionName = keyof Options;
export const ALL_OPTIONS = Object.keys(OPTIONS) as OptionName[];
const COMMON: OptionName[] = [
  'mode',
  'dir',
  'cassette',
  'script',
  'upstream',
  'routes',
  'port',
  'host',
  'config',
  'logLevel',
  'maxLive',
];

/** `helps` rewords the options that mean something else to this command. */
export function withOptions(
  command: Command,
  keys: OptionName[],
  helps: { [key in OptionName]?: string } = {},
): Command {
  const ordered = [...keys.filter((key) => COMMON.includes(key)), ...keys.filter((key) => !COMMON.includes(key))];
  for (const key of ordered) {
    const { value, help, read } = OPTIONS[key];
    const option = new Option(`${flagOf(key)}${value ? ` <${value}>` : ''}`, helps[key] ?? help);
    const gather = (text: string, earlier: unknown): unknown => {
      const next = read ? read(text) : text;
      if (Array.isArray(next) && Array.isArray(earlier)) return [...earlier, ...next];
      // Keep a malformed value, so that validation reports it.
      if (read && typeof earlier === 'string') return earlier;
      return isObject(next) && isObject(earlier) ? { ...earlier, ...next } : next;
    };
    if (value) option.argParser(gather);
    command.addOption(
      keys.length > COMMON.length && !COMMON.includes(key) ? option.helpGroup('More options:') : option,
    );
  }
  return command;
}

export const flagsOf = (command: Command): Options =>
  Object.fromEntries(Object.entries(command.opts()).filter(([key]) => key in OPTIONS));

export const configOf = (command: Command): Config => resolveConfig(flagsOf(command), process.env, process.cwd());

export const exitWith = async (code: number | Promise<number>): Promise<void> => {
  process.exitCode = await code;
};
