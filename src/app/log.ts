import { lazy } from '../core/lazy.js';
import type { Log } from '../core/log.js';
import { oneLine, printable } from '../core/text.js';
import type { Config } from './config/resolve.js';

const pino = lazy<typeof import('pino')>('pino');

/**
 * Logs to stderr, leaving stdout to the command. Undefined when silent, so that `log?.info(…)` skips building the line.
 */
export function createLog({ logLevel, logFormat }: Pick<Config, 'logLevel' | 'logFormat'>): Log | undefined {
  if (logLevel === 'silent') return undefined;
  const write = (line: string): void => {
    const { msg, outcome, code } = JSON.parse(line);
    // An exchange is one line, whatever its URL or its cassette's name holds.
    const text = logFormat === 'json' ? line : `reprise  ${outcome || code ? oneLine(msg) : msg}\n`;
    process.stderr.write(printable(text));
  };
  let logger: Log | undefined;
  const method = (level: keyof Log) => (fields: object, message: string) => {
    logger ??= pino()({ level: logLevel, base: undefined }, { write });
    logger[level](fields, message);
  };
  return { info: method('info'), warn: method('warn'), error: method('error') };
}
