import path from 'node:path';
import type { Environment } from './exchange.js';

/**
 * MCP clients pass a server only PATH and five other variables, so a take's URL is added to PATH as a fake folder:
 * `/.reprise-take/BASE64`. Git Bash hands that on to a Windows program as `C:\Program Files\Git\.reprise-take\BASE64`.
 */
const MARKER = /[\\/]\.reprise-take[\\/]([\w-]+)[\\/]?$/;

const pathName = (env: Environment): string => Object.keys(env).find((name) => name.toUpperCase() === 'PATH') ?? 'PATH';
const foldersOf = (env: Environment): string[] => env[pathName(env)]?.split(path.delimiter) ?? [];

export const pathEntryOf = (base: string): string => `/.reprise-take/${Buffer.from(base).toString('base64url')}`;

/** The variables by which a `reprise mcp` finds the take at `base`. */
export function takeMarker(base: string, env: Environment): Record<string, string> {
  const folders = foldersOf(env).filter((folder) => !MARKER.test(folder));
  return {
    REPRISE_URL: base,
    ...(folders.length && { [pathName(env)]: [...folders, pathEntryOf(base)].join(path.delimiter) }),
  };
}

/** The URL of the take that this process runs under, if any. */
export function enclosingTake(env: Environment): string | undefined {
  const marked = foldersOf(env)
    .flatMap((folder) => MARKER.exec(folder)?.[1] ?? [])
    .at(-1);
  return env.REPRISE_URL?.replace(/\/+$/, '') || (marked && Buffer.from(marked, 'base64url').toString());
}
